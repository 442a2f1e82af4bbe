// Checks values that a caller gives to an env against their field's bounds.
#ifndef ENVPOOL2_CORE_EPISODE_BOUNDS_H_
#define ENVPOOL2_CORE_EPISODE_BOUNDS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "envpool2/abi.h"

namespace ep2 {

// An element of an array of any alignment.
template <typename T>
T ReadAt(const void* array, size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + index * sizeof(T),
              sizeof(T));
  return value;
}

// The same for an array of any dtype.
double NumberAt(ep2_dtype dtype, const void* values, size_t index);

// Throws unless one row of the field, of any alignment, is finite and within
// its bounds. `kind` is what the message calls the field.
void CheckBounds(int32_t env, const char* kind, const ep2_field& field,
                 const void* values);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_BOUNDS_H_
