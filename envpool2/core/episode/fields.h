// Reads and changes the named fields of envs' snapshots.
#ifndef ENVPOOL2_CORE_EPISODE_FIELDS_H_
#define ENVPOOL2_CORE_EPISODE_FIELDS_H_

#include <cstdint>
#include <vector>

#include "envpool2/core/selection.h"
#include "envpool2/core/task/task.h"

namespace ep2 {

// One field, with a row per selected env. New values may have any dtype. What
// is read has the field's own, or the one that XLA narrows it to.
struct FieldArray {
  size_t index;  // for Task::named_field
  void* data;
  ep2_dtype dtype;
};
using FieldArrays = std::vector<FieldArray>;

// The same arrays without their first `rows` rows.
FieldArrays SkipRows(const Task& task, FieldArrays arrays, int32_t rows);

// Throws on a field that cannot be set, and on a value that is not finite, is
// out of its bounds or does not fit its dtype. Masked-out rows are not read.
void CheckFields(const Task& task, const Selection& selection,
                 const uint8_t* mask, const FieldArrays& arrays);

// Writes `row` of the arrays, which have been checked, into one snapshot.
void PatchSnapshot(const Task& task, const FieldArrays& arrays, int32_t row,
                   uint8_t* snapshot);

// Fills `row` of the arrays from one env's parameters and snapshot.
void ReadSnapshot(const Task& task, const double* params,
                  const uint8_t* snapshot, const FieldArrays& arrays,
                  int32_t row);

// Fills `row` of the arrays with NaN, or with zeros where they hold integers.
void MarkUnknown(const Task& task, const FieldArrays& arrays, int32_t row);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_FIELDS_H_
