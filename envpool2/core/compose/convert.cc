#include "envpool2/core/compose/convert.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "envpool2/core/real_numbers.h"
#include "envpool2/field.h"

namespace ep2::compose {
namespace {

struct Half {
  Half() = default;

  // Only bools and 8-bit integers become float16, and it holds them exactly.
  explicit Half(double whole) : bits(whole < 0 ? 0x8000 : 0) {
    if (whole == 0) return;
    int exponent;
    const double fraction = std::frexp(std::abs(whole), &exponent);
    bits |= (exponent + 14) << 10 | (static_cast<int>(fraction * 2048) & 1023);
  }

  explicit operator double() const { return FromHalf(bits); }

  uint16_t bits;
};

// Calls `visit` with a value of the dtype's type.
template <typename Visit>
void WithType(ep2_dtype dtype, Visit visit) {
  switch (dtype) {
    case EP2_BOOL:
    case EP2_UINT8:
      return visit(uint8_t{});
    case EP2_INT8:
      return visit(int8_t{});
    case EP2_INT16:
      return visit(int16_t{});
    case EP2_UINT16:
      return visit(uint16_t{});
    case EP2_INT32:
      return visit(int32_t{});
    case EP2_UINT32:
      return visit(uint32_t{});
    case EP2_INT64:
      return visit(int64_t{});
    case EP2_UINT64:
      return visit(uint64_t{});
    case EP2_FLOAT16:
      return visit(Half{});
    case EP2_FLOAT32:
      return visit(float{});
    case EP2_FLOAT64:
      return visit(double{});
  }
}

}  // namespace

// Going through doubles loses nothing: the only values that they round are
// 64-bit integers, which become nothing but float64.
void Convert(ep2_dtype from_dtype, const void* from, ep2_dtype to_dtype,
             void* to, size_t items) {
  if (from_dtype == to_dtype) {
    std::memcpy(to, from, items * ItemBytes(to_dtype));
    return;
  }
  constexpr size_t kChunk = 256;
  double chunk[kChunk];
  for (size_t done = 0; done < items; done += kChunk) {
    const size_t count = std::min(kChunk, items - done);
    WithType(from_dtype, [&](auto type) {
      const auto* values = static_cast<const decltype(type)*>(from) + done;
      for (size_t i = 0; i < count; ++i)
        chunk[i] = static_cast<double>(values[i]);
    });
    WithType(to_dtype, [&](auto type) {
      using To = decltype(type);
      To* values = static_cast<To*>(to) + done;
      for (size_t i = 0; i < count; ++i) values[i] = static_cast<To>(chunk[i]);
    });
  }
}

}  // namespace ep2::compose
