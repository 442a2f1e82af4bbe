// Sine and cosine of all lanes, within one unit in the last place.
//
// Small angles nearly always round as the C library's do. That matters: an
// unstable system doubles a last-bit difference every few steps.
#ifndef ENVPOOL2_TRIG_H_
#define ENVPOOL2_TRIG_H_

#include <cmath>

#include "envpool2/simd.h"

namespace ep2 {

inline constexpr double kPi = 3.14159265358979323846;

struct SinCos {
  Reals sin, cos;
};

namespace internal {

constexpr double InverseFactorial(int n) {
  double factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / factorial;
}

// 1/First! - z/(First+2)! + z^2/(First+4)! ..., up to the term with Last.
template <int First, int Last>
Reals Series(Reals z) {
  constexpr double kTerm = InverseFactorial(First);
  if constexpr (First == Last) {
    return All(kTerm);
  } else {
    return kTerm - z * Series<First + 2, Last>(z);
  }
}

// For the angle x + tail, where |x| <= pi/4 and tail is x's rounding error.
inline SinCos NearZero(Reals x, Reals tail) {
  const Reals z = x * x;
  const Reals sin = x + (tail - x * z * Series<3, 17>(z));
  // 1 - x^2/2 is summed without rounding: `head` has half a mantissa.
  const Reals head = FromBits(BitsOf(x) & -(int64_t{1} << 27));
  const Reals half_square = 0.5 * head * head;
  const Reals rest = 0.5 * (x - head) * (x + head) + x * tail;
  const Reals rough = 1.0 - half_square;
  const Reals lost = (1.0 - rough) - half_square;
  return {sin, rough + (lost + (z * z * Series<4, 16>(z) - rest))};
}

// Beyond this the reduction below is no longer exact.
inline constexpr double kLargestReduced = 1e6;

__attribute__((noinline, cold)) inline SinCos MendHugeLanes(Reals angle,
                                                            SinCos result) {
  for (int i = 0; i < kLanes; ++i) {
    if (std::fabs(angle[i]) > kLargestReduced) {
      result.sin[i] = std::sin(angle[i]);
      result.cos[i] = std::cos(angle[i]);
    }
  }
  return result;
}

}  // namespace internal

__attribute__((always_inline)) inline SinCos SinCosOf(Reals angle) {
  // pi/2 in three parts; multiples of the first two are exact.
  constexpr double kHigh = 0x1.921fb544p0;
  constexpr double kMiddle = 0x1.0b4611a6p-34;
  constexpr double kLow = 0x1.3198a2e037073p-69;
  const Reals shifted = angle * (2 / kPi) + kRoundingShift;
  const Reals quarters = shifted - kRoundingShift;
  const Reals rough = angle - quarters * kHigh;
  const Reals middle = quarters * kMiddle;
  const Reals x = rough - middle;
  const Reals tail = ((rough - x) - middle) - quarters * kLow;
  const SinCos near = internal::NearZero(x, tail);

  using Bits = Lanes<uint64_t>;
  const auto quadrant = reinterpret_cast<Bits>(shifted);
  const auto negate_if_bit1 = [](Reals value, Bits bits) {
    return FromBits(BitsOf(value) ^ reinterpret_cast<Bools>((bits & 2) << 62));
  };
  const Bools odd = -(BitsOf(shifted) & 1);
  const SinCos result{
      negate_if_bit1(Where(odd, near.cos, near.sin), quadrant),
      negate_if_bit1(Where(odd, near.sin, near.cos), quadrant + 1)};
  if (Any(Abs(angle) > internal::kLargestReduced)) {
    return internal::MendHugeLanes(angle, result);
  }
  return result;
}

// The same bits as SinCosOf, faster when all angles are small.
__attribute__((always_inline)) inline SinCos SinCosOfSmall(Reals angle) {
  if (Any(Abs(angle) > 0.75)) return SinCosOf(angle);
  return internal::NearZero(angle, Reals{});
}

// The same direction, between -pi and pi.
inline Reals WrapAngle(Reals angle) {
  return angle - Round(angle * (0.5 / kPi)) * (2 * kPi);
}

}  // namespace ep2

#endif  // ENVPOOL2_TRIG_H_
