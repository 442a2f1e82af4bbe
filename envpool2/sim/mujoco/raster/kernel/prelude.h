// All that the kernel uses from outside this folder.
//
// The other headers here are compiled once for each kind of vector, in the
// namespace EP2_KERNEL. These come before the compiler's target is changed, so
// that no inline function which the rest of the library shares gets
// instructions that a CPU may lack.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_PRELUDE_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_PRELUDE_H_

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "envpool2/sim/mujoco/raster/canvas.h"

#define EP2_ALWAYS_INLINE inline __attribute__((always_inline))
// For large functions with several callers, to keep the build short.
#define EP2_NEVER_INLINE static __attribute__((noinline))

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_PRELUDE_H_
