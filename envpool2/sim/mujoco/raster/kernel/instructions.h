// The few operations on one vector that the compilers' vector types lack, or
// compile badly.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_INSTRUCTIONS_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_INSTRUCTIONS_H_

#include "envpool2/sim/mujoco/raster/kernel/prelude.h"

#if EP2_KERNEL_HAS_AVX2
#define EP2_MIN(a, b) _mm256_min_ps(a, b)
#define EP2_MAX(a, b) _mm256_max_ps(a, b)
#define EP2_SQRT(a) _mm256_sqrt_ps(a)
#define EP2_SIGN_BITS(mask) _mm256_movemask_ps(FloatPart(mask))
#elif defined(__x86_64__)
#define EP2_MIN(a, b) _mm_min_ps(a, b)
#define EP2_MAX(a, b) _mm_max_ps(a, b)
#define EP2_SQRT(a) _mm_sqrt_ps(a)
#define EP2_SIGN_BITS(mask) _mm_movemask_ps(FloatPart(mask))
#else
// NEON's own minimum and maximum treat NaN and zeros otherwise than x86's.
#define EP2_MIN(a, b) (a < b ? a : b)
#define EP2_MAX(a, b) (a > b ? a : b)
#define EP2_SQRT(a)                                                    \
  FloatPart {                                                          \
    std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3]) \
  }
#define EP2_SIGN_BITS(mask) \
  ((mask[0] & 1) | (mask[1] & 2) | (mask[2] & 4) | (mask[3] & 8))
#endif

#if EP2_KERNEL_HAS_AVX2
#define EP2_BLEND(mask, yes, no) _mm256_blendv_ps(no, yes, FloatPart(mask))
#define EP2_QUADS(k0, k1, k2, k3) k0, k1, k2, k3, k0 + 4, k1 + 4, k2 + 4, k3 + 4
#else
#define EP2_BLEND(mask, yes, no) \
  FloatPart((mask & IntPart(yes)) | (~mask & IntPart(no)))
#define EP2_QUADS(k0, k1, k2, k3) k0, k1, k2, k3
#endif

// Picks lanes of `a` and then `b` for the first quad, and alike for a second.
#ifdef __clang__
#define EP2_SHUFFLE(a, b, ...) \
  __builtin_shufflevector(a, b, EP2_QUADS(__VA_ARGS__))
#else
#define EP2_SHUFFLE(a, b, ...) \
  __builtin_shuffle(a, b, IntPart{EP2_QUADS(__VA_ARGS__)})
#endif

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_INSTRUCTIONS_H_
