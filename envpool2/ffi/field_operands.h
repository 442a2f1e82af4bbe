// The operands of get_fields and set_fields, for pools and for pure envs.
#ifndef ENVPOOL2_FFI_FIELD_OPERANDS_H_
#define ENVPOOL2_FFI_FIELD_OPERANDS_H_

#include <cstddef>
#include <vector>

#include "envpool2/core/episode/fields.h"
#include "envpool2/ffi/call.h"

namespace ep2 {

// `indices` has the same int32 values in each row: which field each of the
// operands from `first` on holds. Both throw on what does not fit the task.

FieldArrays FieldsToGet(const Task& task, size_t rows, const Operand& indices,
                        const std::vector<Operand>& outputs, size_t first);

// An input may also be uint32, for the halves of 8-byte values.
FieldArrays FieldsToSet(const Task& task, size_t rows, const Operand& indices,
                        const std::vector<Operand>& inputs, size_t first);

}  // namespace ep2

#endif  // ENVPOOL2_FFI_FIELD_OPERANDS_H_
