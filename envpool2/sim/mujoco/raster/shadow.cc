#include "envpool2/sim/mujoco/raster/shadow.h"

#include <algorithm>
#include <cmath>

namespace ep2::physics::raster {

void Shadow::Aim(const Light& light, float cutoff, const mjModel& model,
                 const Camera& camera) {
  constexpr double kWidestHalfAngle = 80;
  // The frustum is square, so its turn about the light's direction shows.
  const Vec3 up = Cross(light.direction, {-1, 0, 0});
  pose.origin = light.position;
  pose.z = light.direction;
  pose.y = Unit(Dot(up, up) > 0.01f ? up : Cross(light.direction, {0, 1, 0}));
  pose.x = Cross(pose.z, pose.y);

  is_spot = light.is_spot;
  const double half_angle =
      std::min<double>(cutoff * model.vis.map.shadowscale, kWidestHalfAngle);
  zoom = 1 / (is_spot ? std::tan(half_angle * (mjPI / 180))
                      : model.stat.extent * model.vis.map.shadowclip);
  near = camera.near;
  texels = model.vis.quality.shadowsize;
  casters.clear();
  count = 0;
}

void Shadow::AddCaster(const Shape& shape) {
  const Affine seen{
      pose.LocalDirection(shape.pose.x), pose.LocalDirection(shape.pose.y),
      pose.LocalDirection(shape.pose.z), pose.LocalPoint(shape.pose.origin)};
  // A ray towards the lamp enters a solid through a side that faces away.
  const bool faces_lamp = (is_spot ? Dot(seen.z, seen.origin) : seen.z.z) < 0;
  if (shape.is_flat() && !shape.is_plane && faces_lamp) return;

  const Bounds box = shape.bounds();
  Bounds bounds;
  for (int i = 0; i < 8; ++i) {
    const Vec3 corner = seen.Point(box.Corner(i));
    const float scale = is_spot ? zoom / corner.z : zoom;
    bounds.Add(Vec3{corner.x * scale, corner.y * scale, corner.z});
  }
  if (is_spot && bounds.low.z < near) {
    bounds.Add(Bounds{{-1, -1, kFar}, {1, 1, -kFar}});
  }
  if (!(bounds.high.z > near && bounds.low.x < 1 && bounds.high.x > -1 &&
        bounds.low.y < 1 && bounds.high.y > -1)) {
    return;
  }

  const int place = count++ % Casters::kSize;
  if (place == 0)
    std::fill_n(casters.emplace_back().nearest, Casters::kSize, kFar);
  Casters& group = casters.back();
  // A point is within two texels of the ray that stands for it.
  const float margin = 4 / texels;
  group.low_x[place] = bounds.low.x - margin;
  group.high_x[place] = bounds.high.x + margin;
  group.low_y[place] = bounds.low.y - margin;
  group.high_y[place] = bounds.high.y + margin;
  group.nearest[place] = bounds.low.z;
  group.shapes[place] = &shape;
}

}  // namespace ep2::physics::raster
