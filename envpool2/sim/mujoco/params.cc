#include "envpool2/sim/mujoco/params.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>

#include "envpool2/sim/mujoco/env_model.h"
#include "envpool2/sim/mujoco/safe_range.h"

namespace ep2::physics {
namespace {

constexpr const char* kOption = "extra_params";
constexpr const char* kUsual[] = {"gravity", "body_mass", "geom_friction",
                                  "dof_damping", "actuator_gear"};

bool HasAny(std::string_view name,
            std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
    return name.find(part) != name.npos;
  });
}

// Whether mj_setConst writes it without reading it first.
bool IsDerived(const std::string& wanted) {
  static constexpr struct {
    const char* name;
    int uses[4];
  } kUses[] = {
#define X(name, fixed, kinematics, inertia, spring) \
  {#name, {fixed, kinematics, inertia, spring}},
      MJSETCONST_ARRAYS
#undef X
  };
  for (const auto& [name, uses] : kUses) {
    if (wanted != name) continue;
    for (const int use : uses) {
      if (use) return use == mjSC_OUT;
    }
  }
  return false;
}

void RequireVariable(const mjModel& model, const std::string& name) {
  const auto refuse = [&](const char* reason) {
    throw std::invalid_argument(std::string(kOption) + " has '" + name +
                                "', which " + reason);
  };
  const std::optional<ModelArray> array = ModelArrayNamed(model, name);
  if (!array) refuse("is no real-valued array of mjModel");
  if (IsDerived(name) || name == "geom_aabb") {
    refuse("mj_setConst computes from the other arrays");
  }
  const std::string word = " " + name;
  if (HasAny(word, {" mesh_", " oct_", " bvh_", " skin_", " flex_vert",
                    " flex_node", " flex_size"})) {
    refuse("cannot change unless the model is compiled again");
  }
  if (array->is_option && HasAny(name, {"timestep", "tolerance"})) {
    refuse("must be the same in all envs");
  }
}

// Sorted, and without the usual ones, so that equal choices are equal values.
ArrayNames DeclareOption(Spec& spec, const mjModel& model) {
  return spec.Option(kOption, ArrayNames(), [&](const OptionValue& given) {
    given.Expect(given.is_list(), "a list of names of arrays of mjModel");
    ArrayNames names;
    for (const OptionValue& item : given.AsList()) {
      given.Expect(item.is_text(), "a list of names of arrays of mjModel");
      const std::string& name = item.AsText();
      if (std::count(std::begin(kUsual), std::end(kUsual), name)) continue;
      RequireVariable(model, name);
      names.push_back(name);
    }
    std::sort(names.begin(), names.end());
    names.erase(std::unique(names.begin(), names.end()), names.end());
    return names;
  });
}

// The model's own value is always within the bounds.
void DeclareParam(Spec& spec, const mjModel& model, const ModelArray& array) {
  const std::string name = array.name;
  const bool is_amount =
      !HasAny(name, {"poly", "solref", "flex_stiffness"}) &&
      HasAny(name, {"mass", "inertia", "armature", "friction", "damping",
                    "stiffness", "_size", "radius", "cutoff", "delay",
                    "density", "viscosity", "impratio"});
  const bool is_usual = std::count(std::begin(kUsual), std::end(kUsual), name);
  SafeRange range{-kInfinity, kInfinity};
  if (!is_usual) {
    const auto [low, high] = SafeRange::Of(name);
    range = {std::max(low, -mjMAXVAL), std::min(high, mjMAXVAL)};
  }
  if (is_amount) range.low = std::max(range.low, 0.0);
  std::vector<double> defaults, low, high;
  for (int64_t i = 0; i < array.items; ++i) {
    const double value = array.At(model, i);
    defaults.push_back(value);
    low.push_back(std::min(value, range.low));
    high.push_back(std::max(value, range.high));
    const bool needs_mass = name == "body_mass" && model.body_dofnum[i] > 0;
    if (needs_mass && value >= mjMINVAL) low[i] = mjMINVAL;
    // For a tendon that wraps a geom, this array holds the id of a site.
    const bool is_id = name == "wrap_prm" && model.wrap_type[i] != mjWRAP_JOINT;
    if (is_id) low[i] = high[i] = value;
  }
  if (name == "gravity") return spec.Param(array.name, array.shape, defaults);
  spec.ParamIn(array.name, Box(EP2_FLOAT64, array.shape, low, high), defaults);
}

}  // namespace

Params DeclareParams(Spec& spec, const mjModel& model) {
  ArrayNames names = DeclareOption(spec, model);
  names.insert(names.begin(), std::begin(kUsual), std::end(kUsual));
  Params params;
  for (const std::string& name : names) {
    params.push_back(*ModelArrayNamed(model, name));
    DeclareParam(spec, model, params.back());
  }
  // What an env takes beyond its usual size once it has parameters of its own.
  spec.IntOption("_bytes_of_own_params",
                 EnvModel::BytesWithParams(model, params), 0, INT64_MAX);
  spec.Internal("_bytes_of_own_params");
  return params;
}

Tuning TuningThatParamsAllow(const Spec& spec) {
  const std::optional<OptionValue> given = spec.Given(kOption);
  const bool has_extra = given && given->is_list() && !given->AsList().empty();
  return has_extra ? Tuning::kNone : Tuning::kSkipNeedlessWork;
}

ArrayNames ExtraInPhysics(const Params& params) {
  ArrayNames names;
  for (size_t i = std::size(kUsual); i < params.size(); ++i) {
    const std::string word = std::string(" ") + params[i].name;
    if (!HasAny(word, {"_rgba", " mat_", " light_", " cam_"})) {
      names.push_back(params[i].name);
    }
  }
  return names;
}

}  // namespace ep2::physics
