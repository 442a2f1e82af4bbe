// Checks what a family declares. The rest of the core then trusts it to size
// and index the caller's memory. Each function throws the task's id and fault.
#ifndef ENVPOOL2_CORE_TASK_DECLARATIONS_H_
#define ENVPOOL2_CORE_TASK_DECLARATIONS_H_

#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/task/entry.h"
#include "envpool2/extension.h"

namespace ep2 {

// Each copies a struct that may be shorter or longer than this release's, or
// null. Members that it lacks become zero; those that it adds must be zero.
ep2_task_extension Widened(const char* id, const ep2_task_extension* given);
ep2_spec_extension Widened(const char* id, const ep2_spec_extension* given);
ep2_computed_fields Widened(const char* id, const ep2_computed_fields* given);
std::vector<ep2_state_field> Widened(const char* id, ep2_state_fields given);

void CheckTask(const ep2_task* task);
void CheckOptions(const char* id, ep2_options options);
void CheckSpec(const ep2_task& task, const ep2_spec& spec);
void CheckSpecExtension(const TaskEntry& entry, const ep2_spec& spec,
                        const ep2_spec_extension& extension,
                        const std::vector<ep2_state_field>& state_fields);
void CheckAgents(const char* id, const ep2_spec& spec,
                 const ep2_spec_extension& extension);
void CheckComputedFields(const char* id, const ep2_computed_fields& hooks,
                         const std::vector<ep2_state_field>& computed_fields,
                         const std::vector<ep2_state_field>& state_fields);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_TASK_DECLARATIONS_H_
