// NumPy's arithmetic, where the order of operations shows in the results.
#ifndef ENVPOOL2_ENVS_MUJOCO_NUMPY_MATH_H_
#define ENVPOOL2_ENVS_MUJOCO_NUMPY_MATH_H_

#include <numpy/random/bitgen.h>

#include <cstdint>

#include "envpool2/random.h"

// From NumPy's libnpyrandom.a, whose own header would need Python's.
extern "C" double random_standard_normal(bitgen_t* bits);

namespace ep2::mujoco {

// Generator.standard_normal()
inline double StandardNormal(Pcg64& generator) {
  bitgen_t bits{};
  bits.state = &generator;
  bits.next_uint64 = [](void* of) { return static_cast<Pcg64*>(of)->Next(); };
  bits.next_double = [](void* of) { return static_cast<Pcg64*>(of)->Random(); };
  return random_standard_normal(&bits);
}

// np.sum(np.square(values)). In float32 another order is off by 1e-7.
template <typename T>
T SumOfSquares(const T* values, int64_t count) {
  constexpr int kLanes = 8, kBlock = 128;
  if (count > kBlock) {
    const int64_t half = count / 2 / kLanes * kLanes;
    return SumOfSquares(values, half) +
           SumOfSquares(values + half, count - half);
  }
  const int64_t in_lanes = count / kLanes * kLanes;
  T lane[kLanes] = {};
  for (int64_t i = 0; i < in_lanes; ++i) {
    lane[i % kLanes] += values[i] * values[i];
  }
  T sum = ((lane[0] + lane[1]) + (lane[2] + lane[3])) +
          ((lane[4] + lane[5]) + (lane[6] + lane[7]));
  for (int64_t i = in_lanes; i < count; ++i) sum += values[i] * values[i];
  return sum;
}

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_NUMPY_MATH_H_
