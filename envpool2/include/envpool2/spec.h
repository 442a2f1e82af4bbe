// How a task declares its options, spaces and info, each in one place.
#ifndef ENVPOOL2_SPEC_H_
#define ENVPOOL2_SPEC_H_

#include <cmath>
#include <cstdint>
#include <deque>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/archive.h"
#include "envpool2/extension.h"
#include "envpool2/field.h"
#include "envpool2/options.h"

namespace ep2 {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
// As a lower bound, it leaves out zero.
inline constexpr double kPositive = std::numeric_limits<double>::min();

struct Space {
  ep2_dtype dtype;
  std::vector<int64_t> shape;
  std::vector<double> low;  // one value, or one per element
  std::vector<double> high;
  bool discrete;
};

inline Space Box(ep2_dtype dtype, std::vector<int64_t> shape,
                 std::vector<double> low = {-kInfinity},
                 std::vector<double> high = {kInfinity}) {
  return {dtype, std::move(shape), std::move(low), std::move(high), false};
}

// A float32 vector between -high and high.
inline Space SymmetricBox(std::vector<double> high) {
  std::vector<double> low;
  for (double bound : high) low.push_back(-bound);
  return Box(EP2_FLOAT32, {static_cast<int64_t>(high.size())}, low, high);
}

// int64 as an observation; as an action it arrives as int32.
inline Space Discrete(int32_t choices) {
  return {EP2_INT64, {}, {0}, {choices - 1.0}, true};
}

// The members that declare options are in options.h.
class Spec : public internal::OptionTable {
 public:
  explicit Spec(ep2_options given) : OptionTable(given) {}
  Spec(const Spec&) = delete;
  Spec& operator=(const Spec&) = delete;

  // A key of reset(options=...). Resets get the values in this order.
  void ResetOption(const char* name, double value) {
    reset_options_.push_back({Keep(name), EP2_OPTION_REAL, 0, value, nullptr});
  }

  void Observation(Space space, const char* path = "") {
    observation_.push_back(Field(std::move(space), path));
  }

  void Action(Space space, const char* path = "") {
    if (space.discrete) space.dtype = EP2_INT32;
    action_.push_back(Field(std::move(space), path));
  }

  // DeclareAgents calls this for each agent; see agents.h. Each space comes
  // after its path.
  void Agent(const char* name,
             const std::vector<std::pair<std::string, Space>>& observation,
             std::vector<std::pair<std::string, Space>> action) {
    for (auto& [path, space] : action) {
      if (space.discrete) space.dtype = EP2_INT32;
    }
    const auto keep = [this](const auto& spaces) -> ep2_fields {
      std::vector<ep2_field>& fields = agent_fields_.emplace_back();
      for (const auto& [path, space] : spaces) {
        fields.push_back(Field(space, path.c_str()));
      }
      return {fields.data(), Count(fields)};
    };
    agents_.push_back({Keep(name), keep(observation), keep(action)});
    extension_.agents = agents_.data();
    extension_.num_agents = Count(agents_);
  }

  void Info(const char* key, ep2_dtype dtype, std::vector<int64_t> shape = {}) {
    info_.push_back(Field(Box(dtype, std::move(shape)), key));
  }

  // Info that a step gives and a reset does not.
  void StepInfo(const char* key, ep2_dtype dtype,
                std::vector<int64_t> shape = {}) {
    Info(key, dtype, std::move(shape));
    info_.back().step_only = true;
  }

  // A constant that may differ by env, with its default for each element.
  void Param(const char* name, std::vector<int64_t> shape,
             const std::vector<double>& defaults, double low = -kInfinity,
             double high = kInfinity) {
    ParamIn(name, Box(EP2_FLOAT64, std::move(shape), {low}, {high}), defaults);
  }

  // The same, with bounds that may differ by element.
  void ParamIn(const char* name, Space space,
               const std::vector<double>& defaults) {
    space.dtype = EP2_FLOAT64;
    params_.push_back(Field(std::move(space), name));
    if (defaults.size() != RowItems(params_.back())) {
      throw std::invalid_argument(
          "a parameter's defaults do not fit its shape");
    }
    param_defaults_.insert(param_defaults_.end(), defaults.begin(),
                           defaults.end());
  }

  // The task's snapshots are what `snapshot(Archive&)` declares. An adapter
  // calls this; a task only has to have a member Snapshot.
  template <typename Declare>
  void DeclareSnapshot(Declare snapshot) {
    Archive::Layout layout;
    Archive archive = Archive::Describing(layout);
    snapshot(archive);
    StateBytes(static_cast<int64_t>(archive.size()));
    for (const Archive::Layout::Entry& entry : layout.entries) {
      const Space space =
          Box(entry.dtype, entry.shape, {entry.low}, {entry.high});
      state_.push_back({Field(space, entry.path.c_str()),
                        static_cast<int64_t>(entry.offset), entry.access});
    }
  }

  // A ComputedFields calls this; see computed_fields.h.
  void Computed(const ep2_computed_fields* fields) {
    extension_.computed = fields;
  }

  // For an env that has Save and Load in place of Snapshot: their size.
  void StateBytes(int64_t bytes) { view_.state_bytes = bytes; }

  // Counts the changes to the snapshot or the parameters, from 0. Rows of an
  // earlier version go through the Config's Upgrade; see family.h.
  void StateVersion(int32_t version) { extension_.state_version = version; }

  // The task draws RGB frames of this size, in its member Render.
  void Frame(int32_t height, int32_t width) {
    extension_.frame_height = height;
    extension_.frame_width = width;
  }

  // Each replaces the value in the task's TaskFacts, where options decide it.
  // Zero steps are no limit.
  void MaxEpisodeSteps(int32_t steps) {
    extension_.max_episode_steps = steps == 0 ? -1 : steps;
  }
  void RenderFps(int32_t fps) { extension_.render_fps = fps; }

  // The task steps this many envs at once, a power of two. The pool then fills
  // tiles with slots that need not be consecutive: use ep2_slot_of().
  void TileMultiple(int32_t slots) { extension_.tile_multiple = slots; }

  // The reward is clipped or scaled, and the return sums the raw one.
  void ShapesReward() { view_.shapes_reward = true; }

  // All steps take about equally long, so async steps can be done in bulk.
  void SteadyCost() { view_.steady_cost = true; }

  // Other processes simulate, and spread a tile's work by themselves.
  void Remote() { view_.remote = true; }

  void AddBytesPerEnv(int64_t bytes) { view_.bytes_per_env += bytes; }

  // What has been declared so far. It holds until the next declaration.
  const ep2_spec& Declared() {
    view_.reset_options = {reset_options_.data(), Count(reset_options_)};
    view_.observation = {observation_.data(), Count(observation_)};
    view_.action = {action_.data(), Count(action_)};
    view_.info = {info_.data(), Count(info_)};
    view_.params = {params_.data(), Count(params_)};
    view_.param_defaults = param_defaults_.data();
    return view_;
  }

  // Ends the declarations. The result lives as long as this object.
  const ep2_spec* Finish(void* config) {
    FinishOptions(view_, extension_);
    view_.config = config;
    extension_.struct_size = sizeof(extension_);
    extension_.state = {state_.data(), Count(state_), sizeof(ep2_state_field)};
    return &Declared();
  }

  const ep2_spec_extension& extension() const { return extension_; }

 private:
  template <typename T>
  static int32_t Count(const std::vector<T>& items) {
    return static_cast<int32_t>(items.size());
  }

  const char* Keep(const char* text) {
    return texts_.emplace_back(text).c_str();
  }

  ep2_field Field(Space declared, const char* path) {
    const Space& space = spaces_.emplace_back(std::move(declared));
    if (space.shape.size() > EP2_MAX_RANK) {
      throw std::invalid_argument("a field has too many axes");
    }
    ep2_field field{};
    field.path = Keep(path);
    field.dtype = space.dtype;
    for (int64_t extent : space.shape) field.shape[field.rank++] = extent;
    const size_t bounds = space.low.size();
    if (space.high.size() != bounds ||
        (bounds != 1 && bounds != RowItems(field))) {
      throw std::invalid_argument("a field's bounds do not fit its shape");
    }
    field.low = space.low.data();
    field.high = space.high.data();
    field.num_bounds = static_cast<int64_t>(bounds);
    field.discrete = space.discrete;
    return field;
  }

  ep2_spec view_{};
  ep2_spec_extension extension_{};
  std::vector<ep2_option> reset_options_;
  std::vector<ep2_state_field> state_;
  std::vector<ep2_field> observation_, action_, info_, params_;
  std::vector<double> param_defaults_;
  std::vector<ep2_agent> agents_;
  // Deques, because the ABI structs point into their elements.
  std::deque<std::string> texts_;
  std::deque<Space> spaces_;
  std::deque<std::vector<ep2_field>> agent_fields_;
};

}  // namespace ep2

#endif  // ENVPOOL2_SPEC_H_
