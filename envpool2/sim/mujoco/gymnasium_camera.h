// The camera that Gymnasium's options camera_id and camera_name choose.
#ifndef ENVPOOL2_SIM_MUJOCO_GYMNASIUM_CAMERA_H_
#define ENVPOOL2_SIM_MUJOCO_GYMNASIUM_CAMERA_H_

#include <mujoco/mujoco.h>

#include "envpool2/option_value.h"

namespace ep2::physics {

// Either may be None. With neither, or the id -1, the camera is a free one.
mjvCamera GymnasiumCamera(const mjModel& model, const OptionValue& id,
                          const OptionValue& name);

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_GYMNASIUM_CAMERA_H_
