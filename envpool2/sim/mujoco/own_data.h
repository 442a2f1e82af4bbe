// An mjData that one env keeps for itself, while the process can afford it.
#ifndef ENVPOOL2_SIM_MUJOCO_OWN_DATA_H_
#define ENVPOOL2_SIM_MUJOCO_OWN_DATA_H_

#include <mujoco/mujoco.h>

#include <cstdint>
#include <memory>

namespace ep2::physics {

struct ReturnToBudget {
  void operator()(mjData* data) const;
  int64_t bytes = 0;
};
using OwnData = std::unique_ptr<mjData, ReturnToBudget>;

// Each takes `resident_bytes` of memory, two mappings, and megabytes of address
// space. So all pools of the process share a budget, and there are none under a
// limit on the address space. Null tells the env to borrow one for each call.
OwnData TryOwnData(const mjModel& model, int64_t resident_bytes);

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_OWN_DATA_H_
