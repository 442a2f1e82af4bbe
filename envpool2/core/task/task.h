// A task together with one choice of its options.
#ifndef ENVPOOL2_CORE_TASK_TASK_H_
#define ENVPOOL2_CORE_TASK_TASK_H_

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/task/composition.h"
#include "envpool2/core/task/entry.h"
#include "envpool2/extension.h"

namespace ep2 {

class Task {
 public:
  using Envs = std::unique_ptr<void, void (*)(void*)>;

  // Throws if the task refuses the options, or declares what cannot be.
  Task(const TaskEntry& entry, ep2_options options,
       const Composition* composition = nullptr);

  const ep2_task& entry() const { return *entry_.task; }
  const ep2_spec& spec() const { return *spec_; }
  // In both, what the family does not offer is zero.
  const ep2_task_extension& optional_hooks() const { return entry_.extension; }
  const ep2_spec_extension& extension() const { return extension_; }

  const std::vector<ep2_state_field>& state_fields() const {
    return state_fields_;
  }
  const std::vector<ep2_state_field>& computed_fields() const {
    return computed_fields_;
  }
  const ep2_computed_fields& computed_hooks() const { return computed_hooks_; }
  // The state fields, and then the computed ones. Throws past their end.
  const ep2_state_field& named_field(size_t index) const;
  const std::vector<double>& reset_defaults() const { return reset_defaults_; }
  int32_t max_episode_steps() const;  // 0: no limit
  int32_t render_fps() const;
  int32_t tile_multiple() const {
    return std::max(extension_.tile_multiple, 1);
  }
  // 0 for a task without an axis of agents.
  int32_t num_agents() const {
    return extension_.agents ? static_cast<int32_t>(extension_.num_agents) : 0;
  }
  // 0 for a task that does not draw.
  size_t frame_bytes() const {
    return size_t{3} * extension_.frame_height * extension_.frame_width;
  }

  void CheckResetOptions(const std::vector<double>& values) const;
  Envs Create(int32_t num_envs) const;

  // Null unless the task is made of others.
  const Composition* composition() const { return composition_; }
  AgentTable* AgentsOf(void* envs) const {
    return composition_ ? composition_->AgentsOf(envs) : nullptr;
  }
  // The core steps through this, and never calls entry().advance itself.
  void Advance(void* envs, const ep2_tile& tile, const ep2_advance_args& args,
               StepCounts steps) const {
    if (composition_) return composition_->Advance(envs, tile, args, steps);
    entry().advance(envs, &tile, &args);
  }

 private:
  const TaskEntry entry_;
  const Composition* const composition_;
  std::unique_ptr<const ep2_spec, void (*)(const ep2_spec*)> spec_;
  ep2_spec_extension extension_{};
  std::vector<ep2_state_field> state_fields_, computed_fields_;
  ep2_computed_fields computed_hooks_{};
  std::vector<double> reset_defaults_;
};

// The message of an error that a family has filled in, or has failed to.
const char* MessageOf(ep2_error& error);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_TASK_TASK_H_
