#include "envpool2/core/episode/fields.h"

#include <cstring>

#include "envpool2/core/episode/bounds.h"
#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2 {

void CheckFields(const Task& task, const Selection& selection,
                 const FieldArrays& arrays) {
  for (const FieldArray& array : arrays) {
    const ep2_state_field& target = task.state_fields().at(array.index);
    const ep2_field& field = target.field;
    if (target.access != EP2_STATE_WRITABLE) {
      Throw(Fault::kValue, "the field ", field.path, " cannot be set");
    }
    selection.ForEachRow([&](int32_t env, int32_t row) {
      CheckBounds(
          env, "field", field,
          static_cast<const uint8_t*>(array.data) + row * RowBytes(field));
    });
  }
}

void PatchSnapshot(const Task& task, const FieldArrays& arrays, int32_t row,
                   uint8_t* snapshot) {
  for (const FieldArray& array : arrays) {
    const ep2_state_field& target = task.state_fields()[array.index];
    const size_t bytes = RowBytes(target.field);
    std::memcpy(snapshot + target.offset,
                static_cast<const uint8_t*>(array.data) + row * bytes, bytes);
  }
}

}  // namespace ep2
