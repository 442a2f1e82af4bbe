// What can shade the light of one lamp.
//
// A shadow is found with a ray, where OpenGL looks into a depth map that it has
// drawn from the lamp. The ray is that of the texel which OpenGL would read, so
// shadows have the same steps, and end at the same frustum.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_SHADOW_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_SHADOW_H_

#include <mujoco/mujoco.h>

#include <vector>

#include "envpool2/sim/mujoco/raster/camera.h"
#include "envpool2/sim/mujoco/raster/geometry.h"
#include "envpool2/sim/mujoco/raster/light.h"
#include "envpool2/sim/mujoco/raster/shape.h"

namespace ep2::physics::raster {

struct Shadow {
  // Shapes side by side, with their bounds as the lamp sees them. The frustum
  // spans -1 to 1 in x and y. A place that is unused has empty bounds.
  struct Casters {
    static constexpr int kSize = 8;

    float low_x[kSize], high_x[kSize], low_y[kSize], high_y[kSize];
    float nearest[kSize];
    const Shape* shapes[kSize];
  };

  // Starts with no casters. `cutoff` is a spotlight's, in degrees.
  void Aim(const Light& light, float cutoff, const mjModel& model,
           const Camera& camera);
  void AddCaster(const Shape& shape);

  Affine pose;  // z is the light's direction
  bool is_spot;
  // The frustum's half width is 1 / zoom, for a spotlight at a depth of 1.
  float zoom;
  float near;
  // Along a side of OpenGL's map. The outermost ones stay empty.
  float texels;
  std::vector<Casters> casters;
  int count;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_SHADOW_H_
