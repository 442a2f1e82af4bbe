// SPDX-License-Identifier: GPL-2.0-only
// One bit for each pixel of a scanline, and how such bits become colours.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_PLANE_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_PLANE_H_

#include <cstdint>
#include <cstring>

#if defined(__AVX2__)
#include <immintrin.h>
#endif

namespace ep2::atari {

inline constexpr int kScreenWidth = 160;

// Bit i is pixel i. The bits past the line's end are zero.
typedef uint32_t Plane __attribute__((vector_size(32), aligned(32)));

inline bool Overlap(const Plane& a, const Plane& b) {
#if defined(__AVX2__)
  return !_mm256_testz_si256(reinterpret_cast<__m256i>(a),
                             reinterpret_cast<__m256i>(b));
#else
  const Plane both = a & b;
  uint64_t words[3];
  std::memcpy(words, &both, sizeof(words));
  return (words[0] | words[1] | words[2]) != 0;
#endif
}

#if defined(__AVX2__)
inline constexpr int kPixelsAtOnce = 32;
#else
inline constexpr int kPixelsAtOnce = 16;
#endif
typedef uint8_t Pixels __attribute__((vector_size(kPixelsAtOnce)));

inline Pixels LoadPixels(const uint8_t* from) {
  Pixels pixels;
  std::memcpy(&pixels, from, sizeof(pixels));
  return pixels;
}

inline bool AnyPixel(Pixels pixels) {
#if defined(__AVX2__)
  const auto bits = reinterpret_cast<__m256i>(pixels);
  return !_mm256_testz_si256(bits, bits);
#else
  uint64_t words[2];
  std::memcpy(words, &pixels, sizeof(words));
  return (words[0] | words[1]) != 0;
#endif
}

inline bool SameRows(const uint8_t* a, const uint8_t* b) {
  Pixels difference{};
  for (int x = 0; x < kScreenWidth; x += kPixelsAtOnce) {
    difference |= LoadPixels(a + x) ^ LoadPixels(b + x);
  }
  return !AnyPixel(difference);
}

// `yes` where the plane has its bit, for the pixels from `first` on.
inline Pixels Choose(const Plane& plane, int first, Pixels yes, Pixels no) {
  uint32_t bits = 0;
  std::memcpy(&bits, reinterpret_cast<const char*>(&plane) + first / 8,
              kPixelsAtOnce / 8);
  typedef uint64_t Words __attribute__((vector_size(kPixelsAtOnce)));
  constexpr uint64_t kEachByte = 0x0101010101010101;
#if defined(__AVX2__)
  const auto spread = reinterpret_cast<Pixels>(_mm256_shuffle_epi8(
      _mm256_set1_epi32(bits),
      _mm256_setr_epi64x(0, kEachByte, 2 * kEachByte, 3 * kEachByte)));
#else
  const auto spread = reinterpret_cast<Pixels>(
      Words{(bits & 255) * kEachByte, (bits >> 8) * kEachByte});
#endif
  const auto own_bit = reinterpret_cast<Pixels>(Words{} + 0x8040201008040201);
  return (spread & own_bit) == own_bit ? yes : no;
}

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_PLANE_H_
