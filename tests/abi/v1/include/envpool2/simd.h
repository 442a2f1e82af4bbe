// Doubles of several envs side by side, as wide as the compiler's target.
//
// Only IEEE operations are used, one lane at a time in effect, so with
// -ffp-contract=off every width gives the same bits.
#ifndef ENVPOOL2_SIMD_H_
#define ENVPOOL2_SIMD_H_

#include <cstdint>
#include <cstring>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

namespace ep2 {

#if defined(__AVX512F__)
inline constexpr int kLanes = 8;
#elif defined(__AVX2__)
inline constexpr int kLanes = 4;
#else
inline constexpr int kLanes = 2;
#endif

template <typename T>
struct LanesOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));
};
template <typename T>
using Lanes = typename LanesOf<T>::Type;

using Reals = Lanes<double>;
// The result of a comparison: all ones where it holds.
using Bools = decltype(Reals{} < Reals{});

inline Reals All(double value) { return value - Reals{}; }
inline Bools BitsOf(Reals x) { return reinterpret_cast<Bools>(x); }
inline Reals FromBits(Bools bits) { return reinterpret_cast<Reals>(bits); }

inline Reals Where(Bools condition, Reals yes, Reals no) {
  return FromBits((condition & BitsOf(yes)) | (~condition & BitsOf(no)));
}

inline bool Any(Bools condition) {
#if defined(__AVX512F__)
  const auto bits = reinterpret_cast<__m512i>(condition);
  return _mm512_test_epi64_mask(bits, bits) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_pd(FromBits(condition)) != 0;
#else
  return (condition[0] | condition[1]) != 0;
#endif
}

inline Reals Abs(Reals x) { return FromBits(BitsOf(x) & INT64_MAX); }

inline Reals Clip(Reals x, Reals low, Reals high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}
inline Reals Clip(Reals x, double low, double high) {
  return Clip(x, All(low), All(high));
}

// Adding this pushes the fraction out of a double's mantissa.
inline constexpr double kRoundingShift = 0x1.8p52;

// To the nearest integer, for |x| below 2**51.
inline Reals Round(Reals x) { return (x + kRoundingShift) - kRoundingShift; }

// Rounds as a float32 variable would. After one +, - or * of two such values
// it gives exactly the float32 result.
inline Reals AsFloat32(Reals x) {
#if defined(__AVX512F__)
  return _mm512_maskz_cvtps_pd(0xff, _mm512_maskz_cvtpd_ps(0xff, x));
#elif defined(__AVX2__)
  return _mm256_cvtps_pd(_mm256_cvtpd_ps(x));
#else
  auto narrow = __builtin_convertvector(x, Lanes<float>);
  // GCC 12 would cancel the two conversions once it has vectorised them.
  asm("" : "+m"(narrow));
  return __builtin_convertvector(narrow, Reals);
#endif
}

// Reads `count` values; the other lanes are zero.
template <typename T>
Reals Load(const T* from, int count) {
  Lanes<T> lanes{};
  if (count == kLanes) {
    std::memcpy(&lanes, from, sizeof(lanes));
  } else {
    for (int i = 0; i < count; ++i) lanes[i] = from[i];
  }
  return __builtin_convertvector(lanes, Reals);
}

inline void Store(Reals lanes, double* to, int count) {
  if (count == kLanes) {
    std::memcpy(to, &lanes, sizeof(lanes));
  } else {
    for (int i = 0; i < count; ++i) to[i] = lanes[i];
  }
}

// Reads `count` bytes that are 0 or 1.
inline Bools LoadFlags(const uint8_t* from, int count) {
  int64_t packed = 0;
  std::memcpy(&packed, from, count);
  Bools own_bit;
  for (int i = 0; i < kLanes; ++i) own_bit[i] = int64_t{1} << (8 * i);
  return (own_bit & packed) == own_bit;
}

inline void StoreFlags(Bools flags, uint8_t* to, int count) {
#if defined(__AVX512F__)
  _mm512_mask_cvtepi64_storeu_epi8(to, static_cast<__mmask8>((1 << count) - 1),
                                   reinterpret_cast<__m512i>(flags & 1));
#elif defined(__AVX2__)
  // The product moves bit i to bit 8 * i.
  const uint32_t packed =
      _mm256_movemask_pd(FromBits(flags)) * 0x204081u & 0x01010101u;
  std::memcpy(to, &packed, count);
#else
  for (int i = 0; i < count; ++i) to[i] = flags[i] & 1;
#endif
}

}  // namespace ep2

#endif  // ENVPOOL2_SIMD_H_
