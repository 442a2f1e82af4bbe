#include "envpool2/core/task/task.h"

#include <cmath>
#include <new>

#include "envpool2/core/error.h"
#include "envpool2/core/memory.h"
#include "envpool2/core/task/declarations.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

[[noreturn]] void Rethrow(const ep2_task& entry, ep2_error& error) {
  if (MeansOutOfMemory(MessageOf(error))) throw std::bad_alloc();
  Throw(error.wrong_type ? Fault::kType : Fault::kValue, entry.id, ": ",
        MessageOf(error));
}

}  // namespace

const char* MessageOf(ep2_error& error) {
  error.message[sizeof(error.message) - 1] = '\0';
  return *error.message ? error.message : "the task failed, and gave no cause";
}

Task::Task(const TaskEntry& entry, ep2_options options,
           const Composition* composition)
    : entry_(entry),
      composition_(composition),
      spec_(nullptr, entry.task->release) {
  std::vector<ep2_option> given(begin(options), end(options));
  for (ep2_option& option : given) {
    // A task without an extension may not know the later types.
    if (option.type > EP2_OPTION_OTHER && !entry.has_extension()) {
      option = {option.name, EP2_OPTION_OTHER, 0, 0, nullptr};
    }
  }
  const ep2_task& task = *entry.task;
  ep2_error error{};
  spec_.reset(task.configure(&task, {given.data(), options.count}, &error));
  if (!spec_) Rethrow(task, error);
  CheckSpec(task, *spec_);
  if (entry.extension.describe) {
    extension_ = Widened(task.id, entry.extension.describe(spec_.get()));
    state_fields_ = Widened(task.id, extension_.state);
    CheckSpecExtension(entry, *spec_, extension_, state_fields_);
  }
  // A composite keeps the agents of its task, whatever it does to their fields.
  if (!composition) CheckAgents(task.id, *spec_, extension_);
  if (extension_.computed) {
    computed_hooks_ = Widened(task.id, extension_.computed);
    computed_fields_ = Widened(task.id, computed_hooks_.fields);
    CheckComputedFields(task.id, computed_hooks_, computed_fields_,
                        state_fields_);
  }
  for (const ep2_option& option : spec_->reset_options) {
    reset_defaults_.push_back(option.real);
  }
}

const ep2_state_field& Task::named_field(size_t index) const {
  if (index < state_fields_.size()) return state_fields_[index];
  if (index - state_fields_.size() >= computed_fields_.size()) {
    Throw(Fault::kValue, entry().id, " has no field number ", index);
  }
  return computed_fields_[index - state_fields_.size()];
}

int32_t Task::max_episode_steps() const {
  const int32_t own = extension_.max_episode_steps;
  return own == 0 ? entry().max_episode_steps : std::max(own, 0);
}

int32_t Task::render_fps() const {
  return extension_.render_fps ? extension_.render_fps : entry().render_fps;
}

void Task::CheckResetOptions(const std::vector<double>& values) const {
  if (values.size() != reset_defaults_.size()) {
    Throw(Fault::kValue, entry().id, " has ", reset_defaults_.size(),
          " reset options, got ", values.size());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) {
      Throw(Fault::kValue, entry().id, ": reset option ",
            spec_->reset_options.items[i].name, " must be finite, got ",
            values[i]);
    }
  }
  ep2_error error{};
  if (entry().check_reset &&
      !entry().check_reset(spec_.get(), values.data(), &error)) {
    Rethrow(entry(), error);
  }
}

Task::Envs Task::Create(int32_t num_envs) const {
  ep2_error error{};
  Envs envs(entry().create(spec_.get(), num_envs, &error), entry().destroy);
  if (!envs) Rethrow(entry(), error);
  return envs;
}

}  // namespace ep2
