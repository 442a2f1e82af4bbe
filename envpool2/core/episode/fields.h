// New values for the named fields of envs' snapshots.
#ifndef ENVPOOL2_CORE_EPISODE_FIELDS_H_
#define ENVPOOL2_CORE_EPISODE_FIELDS_H_

#include <cstdint>
#include <vector>

#include "envpool2/core/selection.h"
#include "envpool2/core/task/task.h"

namespace ep2 {

// One state field, with a row per selected env, in the field's own dtype.
struct FieldArray {
  size_t index;  // among the task's state fields
  const void* data;
};
using FieldArrays = std::vector<FieldArray>;

// Throws on a field that cannot be set, and on a value that is not finite or is
// out of its bounds.
void CheckFields(const Task& task, const Selection& selection,
                 const FieldArrays& arrays);

// Writes `row` of the arrays into one snapshot.
void PatchSnapshot(const Task& task, const FieldArrays& arrays, int32_t row,
                   uint8_t* snapshot);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_FIELDS_H_
