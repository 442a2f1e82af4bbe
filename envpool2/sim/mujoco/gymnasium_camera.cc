#include "envpool2/sim/mujoco/gymnasium_camera.h"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/model.h"
#include "envpool2/sim/mujoco/pixels.h"

namespace ep2::physics {
namespace {

// Gymnasium looks at the median of the geoms in the first state that it draws.
// A frame here depends on no earlier one, so this takes the model's own pose.
mjvCamera PlainFreeCamera(const mjModel& model) {
  mjvCamera camera;
  mjv_defaultCamera(&camera);
  camera.distance = model.stat.extent;
  const Data data = MakeData(model);
  Guard([&] { mj_kinematics(&model, data.get()); });
  std::vector<double> places(model.ngeom);
  for (int axis = 0; axis < 3 && model.ngeom > 0; ++axis) {
    for (int i = 0; i < model.ngeom; ++i)
      places[i] = data->geom_xpos[3 * i + axis];
    std::sort(places.begin(), places.end());
    camera.lookat[axis] =
        (places[(model.ngeom - 1) / 2] + places[model.ngeom / 2]) / 2;
  }
  return camera;
}

}  // namespace

mjvCamera GymnasiumCamera(const mjModel& model, const OptionValue& id,
                          const OptionValue& name) {
  if (!id.is_none() && !name.is_none()) {
    throw std::invalid_argument("give camera_id or camera_name, not both");
  }
  if (!name.is_none()) return CameraOf(model, name.AsText());
  if (!id.is_none() && id.AsInt() != -1) return CameraOf(model, id);
  return PlainFreeCamera(model);
}

}  // namespace ep2::physics
