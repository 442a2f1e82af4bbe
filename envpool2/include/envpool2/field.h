// Sizes and types of the ABI's arrays.
#ifndef ENVPOOL2_FIELD_H_
#define ENVPOOL2_FIELD_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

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

constexpr const char* DtypeName(ep2_dtype dtype) {
  constexpr const char* kNames[] = {"bool",    "int8",  "uint8",  "int32",
                                    "uint32",  "int64", "uint64", "float32",
                                    "float64", "int16", "uint16", "float16"};
  return kNames[dtype];
}

// The dtype of a number, or of an enum's underlying type.
template <typename T>
constexpr ep2_dtype DtypeFor() {
  if constexpr (std::is_enum_v<T>) {
    return DtypeFor<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, bool>) {
    return EP2_BOOL;
  } else if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? EP2_FLOAT32 : EP2_FLOAT64;
  } else {
    static_assert(std::is_integral_v<T> && sizeof(T) <= 8);
    // Plain char is signed on some CPUs only, so it counts as a byte.
    constexpr bool kSigned = std::is_signed_v<T> && !std::is_same_v<T, char>;
    if (sizeof(T) == 1) return kSigned ? EP2_INT8 : EP2_UINT8;
    if (sizeof(T) == 2) return kSigned ? EP2_INT16 : EP2_UINT16;
    if (sizeof(T) == 4) return kSigned ? EP2_INT32 : EP2_UINT32;
    return kSigned ? EP2_INT64 : EP2_UINT64;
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
