// A model's controls as an action space.
#ifndef ENVPOOL2_SIM_MUJOCO_CONTROL_SPACE_H_
#define ENVPOOL2_SIM_MUJOCO_CONTROL_SPACE_H_

#include <mujoco/mujoco.h>

#include <vector>

#include "envpool2/spec.h"

namespace ep2::physics {

// A control without limits goes from `-widest` to `widest`.
inline Space ControlSpace(const mjModel& model, double widest) {
  std::vector<double> low, high;
  for (int i = 0; i < model.nu; ++i) {
    const bool limited = model.actuator_ctrllimited[i];
    low.push_back(limited ? model.actuator_ctrlrange[2 * i] : -widest);
    high.push_back(limited ? model.actuator_ctrlrange[2 * i + 1] : widest);
  }
  return Box(EP2_FLOAT64, {model.nu}, low, high);
}

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_CONTROL_SPACE_H_
