// Loads a family's library, and lists its tasks.
#ifndef ENVPOOL2_CORE_TASK_ENTRY_H_
#define ENVPOOL2_CORE_TASK_ENTRY_H_

#include <string>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/extension.h"

namespace ep2 {

// A task before any option is chosen, with its required hooks checked.
struct TaskEntry {
  const ep2_task* task;
  // All zeros for a task that has none.
  ep2_task_extension extension;

  bool has_extension() const { return extension.struct_size != 0; }
};

// Throws if the task breaks the ABI's rules. `extension` may be null.
TaskEntry EntryOf(const ep2_task* task, const ep2_task_extension* extension);

// The library stays loaded for good: pools may outlive any owner of it.
std::vector<TaskEntry> LoadFamily(const std::string& path);

// Builds of a family that this CPU can run, the fastest first.
std::vector<std::string> InstructionSets();

}  // namespace ep2

#endif  // ENVPOOL2_CORE_TASK_ENTRY_H_
