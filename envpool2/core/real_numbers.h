// The dtypes that hold real numbers.
#ifndef ENVPOOL2_CORE_REAL_NUMBERS_H_
#define ENVPOOL2_CORE_REAL_NUMBERS_H_

#include <cmath>
#include <cstdint>

#include "envpool2/abi.h"

namespace ep2 {

inline bool IsReal(ep2_dtype dtype) {
  return dtype == EP2_FLOAT16 || dtype == EP2_FLOAT32 || dtype == EP2_FLOAT64;
}

// A float16 has a sign, 5 bits of exponent and 10 of fraction.
inline double FromHalf(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                      : exponent == 0
                          ? std::ldexp(fraction, -24)
                          : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 ? -size : size;
}

}  // namespace ep2

#endif  // ENVPOOL2_CORE_REAL_NUMBERS_H_
