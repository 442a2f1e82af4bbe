// Sizes of the ABI's arrays.
#ifndef ENVPOOL2_FIELD_H_
#define ENVPOOL2_FIELD_H_

#include <cstddef>
#include <cstdint>

#include "envpool2/abi.h"

namespace ep2 {

constexpr size_t ItemBytes(ep2_dtype dtype) {
  switch (dtype) {
    case EP2_BOOL:
    case EP2_INT8:
    case EP2_UINT8:
      return 1;
    case EP2_INT16:
    case EP2_UINT16:
    case EP2_FLOAT16:
      return 2;
    case EP2_INT32:
    case EP2_UINT32:
    case EP2_FLOAT32:
      return 4;
    default:
      return 8;
  }
}

inline size_t RowItems(const ep2_field& field) {
  size_t items = 1;
  for (int axis = 0; axis < field.rank; ++axis) items *= field.shape[axis];
  return items;
}

inline size_t RowBytes(const ep2_field& field) {
  return RowItems(field) * ItemBytes(field.dtype);
}

}  // namespace ep2

inline const ep2_field* begin(const ep2_fields& all) { return all.items; }
inline const ep2_field* end(const ep2_fields& all) {
  return all.items + all.count;
}
inline const ep2_option* begin(const ep2_options& all) { return all.items; }
inline const ep2_option* end(const ep2_options& all) {
  return all.items + all.count;
}

#endif  // ENVPOOL2_FIELD_H_
