// The kernel for CPUs with AVX2.
#include "envpool2/sim/mujoco/raster/kernel/prelude.h"

#ifdef __x86_64__

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2")
#endif

#define EP2_KERNEL avx2
#define EP2_KERNEL_HAS_AVX2 1
#include "envpool2/sim/mujoco/raster/kernel/frame.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

#endif  // __x86_64__
