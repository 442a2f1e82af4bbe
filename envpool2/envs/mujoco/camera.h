// Gymnasium's options for drawing, and the camera that they choose.
#ifndef ENVPOOL2_ENVS_MUJOCO_CAMERA_H_
#define ENVPOOL2_ENVS_MUJOCO_CAMERA_H_

#include <mujoco/mujoco.h>

#include <string_view>

#include "envpool2/sim/mujoco/pixels.h"
#include "envpool2/spec.h"

namespace ep2::mujoco {

// `task` is an id without its version.
physics::Pixels DeclareDrawing(Spec& spec, const mjModel& model,
                               std::string_view task, int version,
                               double step_seconds);

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_CAMERA_H_
