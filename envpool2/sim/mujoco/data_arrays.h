// The fixed-size arrays of mjData by name, and the least work that fills them.
#ifndef ENVPOOL2_SIM_MUJOCO_DATA_ARRAYS_H_
#define ENVPOOL2_SIM_MUJOCO_DATA_ARRAYS_H_

#include <mujoco/mujoco.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ep2::physics {

// Parts of mj_forward, and what it leaves out unless a sensor needs it.
enum Work : unsigned {
  kPoses = 1,
  kVelocities = 2,
  kSubtreeVelocities = 4,
  kSensors = 8,
  kDynamics = 16,
  kBodyWrenches = 32,
  kEnergy = 64,
  kClearsSparse = 128,
};

struct DataArray {
  enum Item { kReal, kInt, kByte };

  // Returns the end of what it wrote.
  double* CopyTo(const mjData& data, double* to) const;

  const char* name;
  Item item;
  std::vector<int64_t> shape;  // as in MuJoCo's Python bindings
  int64_t items;
  unsigned work;  // 0 for a part of the state
  size_t offset;  // in mjData, of the pointer or else of the values
  bool is_pointer;
};

// Also "time", "energy" and "ncon", but none that mj_forward leaves as it is.
std::vector<DataArray> DataArraysOf(const mjModel& model);

// Throws unless it is one of those. `option` is who asks, for the error.
DataArray DataArrayNamed(const mjModel& model, const std::string& name,
                         const char* option);

// Whether that work takes the constraint solver.
bool NeedsDynamics(const mjModel& model, unsigned work);

// For use inside Guard. The arrays that need no more than `work` then hold what
// mj_forward would give for the state in `data`.
void Compute(const mjModel& model, mjData& data, unsigned work);

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_DATA_ARRAYS_H_
