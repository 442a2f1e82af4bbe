// A light of OpenGL's fixed pipeline.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_LIGHT_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_LIGHT_H_

#include <algorithm>

#include "envpool2/sim/mujoco/raster/geometry.h"

namespace ep2::physics::raster {

// OpenGL has no more, and the headlight is one of them.
inline constexpr int kMostLights = 8;

// A power to raise cosines to. It is rounded to quarters, so that products and
// square roots compute it, and these give the same bits on every CPU.
struct Exponent {
  Exponent() = default;
  explicit Exponent(float value)
      : quarters(value > 0 ? 4 * std::min(value, 128.0f) + 0.5f : 0),
        least_base(quarters > 40 ? 1 - 40.0f / quarters : 0) {}

  int quarters = 0;
  // The power of a smaller cosine is below exp(-10), and counts as zero.
  float least_base = 0;
};

struct Light {
  Vec3 ambient, diffuse, specular;
  Vec3 position, direction;
  bool is_spot;
  // These are for a spotlight.
  float cutoff_cosine;
  Exponent falloff;
  Vec3 attenuation;  // constant, linear and quadratic in the distance

  int shadow;  // its index in the scene's shadows, or -1
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_LIGHT_H_
