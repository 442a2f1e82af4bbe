// Loads families, and holds a task together with one choice of its options.
#ifndef ENVPOOL2_CORE_TASK_TASK_H_
#define ENVPOOL2_CORE_TASK_TASK_H_

#include <memory>
#include <string>
#include <vector>

#include "envpool2/abi.h"

namespace ep2 {

// The library stays loaded for good: pools may outlive any owner of it.
std::vector<const ep2_task*> LoadFamily(const std::string& path);

// Builds of a family that this CPU can run, the fastest first.
std::vector<std::string> InstructionSets();

class Task {
 public:
  using Envs = std::unique_ptr<void, void (*)(void*)>;

  Task(const ep2_task& entry, ep2_options options);

  const ep2_task& entry() const { return entry_; }
  const ep2_spec& spec() const { return *spec_; }
  const std::vector<double>& reset_defaults() const { return reset_defaults_; }

  void CheckResetOptions(const std::vector<double>& values) const;
  Envs Create(int32_t num_envs) const;

 private:
  const ep2_task& entry_;
  std::unique_ptr<const ep2_spec, void (*)(const ep2_spec*)> spec_;
  std::vector<double> reset_defaults_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_TASK_TASK_H_
