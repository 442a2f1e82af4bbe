#include "envpool2/ffi/field_operands.h"

#include "envpool2/core/error.h"
#include "envpool2/core/task/result_layout.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

void Require(bool holds) {
  if (!holds) Throw(Fault::kValue, "the call's fields do not fit the task");
}

// Calls dtype_of(operand, field) for the dtype that the operand's values have.
template <typename DtypeOf>
FieldArrays Decode(const Task& task, size_t rows, const Operand& indices,
                   const std::vector<Operand>& operands, size_t first,
                   DtypeOf dtype_of) {
  Require(first <= operands.size() && indices.dtype == EP2_INT32 &&
          indices.items == rows * (operands.size() - first));
  FieldArrays arrays;
  for (size_t i = first; i < operands.size(); ++i) {
    const size_t index = static_cast<const uint32_t*>(indices.data)[i - first];
    const auto& [field, offset, access] = task.named_field(index);
    const Operand& operand = operands[i];
    const ep2_dtype dtype = dtype_of(operand, field);
    Require(access != EP2_STATE_HIDDEN &&
            operand.items * ItemBytes(operand.dtype) ==
                rows * RowItems(field) * ItemBytes(dtype));
    arrays.push_back({index, operand.data, dtype});
  }
  return arrays;
}

}  // namespace

FieldArrays FieldsToGet(const Task& task, size_t rows, const Operand& indices,
                        const std::vector<Operand>& outputs, size_t first) {
  return Decode(task, rows, indices, outputs, first,
                [](const Operand& output, const ep2_field& field) {
                  Require(output.dtype == field.dtype ||
                          output.dtype == Narrowed(field.dtype));
                  return output.dtype;
                });
}

FieldArrays FieldsToSet(const Task& task, size_t rows, const Operand& indices,
                        const std::vector<Operand>& inputs, size_t first) {
  return Decode(task, rows, indices, inputs, first,
                [rows](const Operand& input, const ep2_field& field) {
                  const bool is_halves =
                      input.dtype == EP2_UINT32 &&
                      input.items == 2 * rows * RowItems(field);
                  return is_halves ? field.dtype : input.dtype;
                });
}

}  // namespace ep2
