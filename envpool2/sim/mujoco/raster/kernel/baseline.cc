// The kernel for any CPU. Its vectors are SSE2's or NEON's.
#include "envpool2/sim/mujoco/raster/kernel/prelude.h"

#define EP2_KERNEL baseline
#define EP2_KERNEL_HAS_AVX2 0
#include "envpool2/sim/mujoco/raster/kernel/frame.h"
