// mj_step or mj_forward as a function without memory, for adapters/mjx.
//
// Its action is the state, and those arrays of the model that the caller does
// not know in advance. Its observation is the result, or NaN if there is none.
// As in MJX, the model's arrays count as given, with no mj_setConst.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "envpool2/envs/robot/simulator.h"
#include "envpool2/family.h"
#include "envpool2/objects.h"
#include "envpool2/sim/mujoco/env_model.h"
#include "envpool2/sim/mujoco/model_arrays.h"
#include "envpool2/sim/mujoco/safe_range.h"

namespace ep2::robot {
namespace {

using physics::SafeRange;
using physics::simd::Lane;

class StepFunction {
 public:
  struct Config {
    explicit Config(Spec& spec)
        : model(DeclareModel(spec)),
          steps(spec.IntOption("steps", 1, 0, physics::kMostFrames)),
          simulator(
              spec, *model, steps ? Simulator::kLagging : Simulator::kFresh,
              /*pixels=*/nullptr,
              spec.BoolOption("float32", false) ? EP2_FLOAT32 : EP2_FLOAT64) {
      for (const std::string& name : DeclareNames(spec, "state", {})) {
        state.push_back(simulator.PlaceOf(name));
        spec.Action(Box(EP2_FLOAT64, state.back().array.shape), name.c_str());
        ranges.push_back(SafeRange::Of(name));
      }
      const physics::ArrayNames names = DeclareNames(spec, "varying", {});
      for (const std::string& name : names) {
        const auto array = physics::ModelArrayNamed(*model, name);
        if (!array) throw std::invalid_argument("mjModel has no " + name);
        varying.push_back(*array);
        masses_vary |= name == "body_mass";
        spec.Action(Box(EP2_FLOAT64, array->shape), name.c_str());
        ranges.push_back(SafeRange::Of(name));
      }
      simulator.DeclareEngine(spec, {.fields = {},
                                     .varying = names,
                                     .forwards = steps == 0,
                                     .ignores_iterations = true,
                                     .has_params = false});
      // Each tile costs time for each of the many fields, so keep tiles large.
      if (simulator.engine()) spec.TileMultiple(16);
    }

    physics::Model model;
    int steps;
    Simulator simulator;
    std::vector<Simulator::Place> state;
    std::vector<physics::ModelArray> varying;
    std::vector<SafeRange> ranges;  // of the action's fields
    bool masses_vary = false;
  };

  explicit StepFunction(const Config& config)
      : config_(config),
        model_(*config.model),
        values_(config.simulator.size()) {}

  void Reset(const Start&) { has_result_ = false; }

  Outcome Advance(const Row& action) {
    Take(action);
    Step();
    return {};
  }

  void Observe(const Row& fields) const {
    if (has_result_) return config_.simulator.Observe(values_.data(), fields);
    const std::vector<double> unknown(values_.size(), NAN);
    config_.simulator.Observe(unknown.data(), fields);
  }

  // A pure env needs a state, though this one has nothing to keep.
  void Snapshot(Archive& archive) {
    uint8_t nothing = 0;
    archive(nothing);
    if (archive.loading()) has_result_ = false;
  }

  void Enter(Lane lane, const Row& action) {
    Take(action);
    config_.simulator.Enter(lane, model_.get(), values_.data());
  }

  void Leave(Lane lane) {
    has_result_ = is_safe_ && config_.simulator.Leave(lane, values_.data());
    if (!has_result_) Step();
  }

 private:
  void Take(const Row& action) {
    int field = 0;
    is_safe_ = true;
    const auto next = [&](int64_t items) {
      const double* given = action.Field<double>(field);
      is_safe_ &= config_.ranges[field++].Holds(given, items);
      return given;
    };
    for (const auto& [array, start] : config_.state) {
      std::copy_n(next(array.items), array.items, values_.data() + start);
    }
    for (const physics::ModelArray& array : config_.varying) {
      model_.Assign(array, next(array.items));
    }
  }

  // MJX sums the masses in each step, where libmujoco expects their sums.
  void SumMasses() {
    double* sums = model_.Edit(&mjModel::body_subtreemass);
    const mjModel& model = model_.get();
    std::copy_n(model.body_mass, model.nbody, sums);
    for (int64_t body = model.nbody - 1; body > 0; --body) {
      sums[model.body_parentid[body]] += sums[body];
    }
  }

  void Step() try {
    has_result_ = false;
    if (!is_safe_) return;
    if (config_.masses_vary) SumMasses();
    config_.simulator.Step(model_.get(), nullptr, config_.steps,
                           values_.data());
    has_result_ = true;
  } catch (const std::runtime_error&) {
    has_result_ = false;
  }

  const Config& config_;
  physics::EnvModel model_;
  std::vector<double> values_;
  bool is_safe_ = false;
  bool has_result_ = false;
};

class StepFunctions : public Objects<StepFunction> {
 public:
  StepFunctions(const Config& config, const ep2_spec& spec, int32_t num_envs)
      : Objects(config, spec, num_envs),
        config_(config),
        actions_{spec.action} {}

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    const physics::simd::Engine* engine = config_.simulator.engine();
    if (!engine) return Objects::Advance(tile, args);
    engine->Step(
        tile, physics::simd::BeginAdvance(tile, args), config_.steps,
        [&](int row, Lane lane) {
          At(tile, row).Enter(lane, Row(args.action, actions_, row));
        },
        [&](int row, Lane lane) { At(tile, row).Leave(lane); });
  }

 private:
  const Config& config_;
  const RowFormat actions_;
};

const Register<StepFunctions> task({.id = "_MuJoCoStep"});

}  // namespace
}  // namespace ep2::robot
