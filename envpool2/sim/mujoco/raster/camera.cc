#include "envpool2/sim/mujoco/raster/camera.h"

namespace ep2::physics::raster {

Camera::Camera(const mjvGLCamera& camera, int width, int height)
    : width(width),
      height(height),
      is_orthographic(camera.orthographic),
      near(camera.frustum_near),
      far(camera.frustum_far) {
  pose.origin = Vec3::From(camera.pos);
  pose.z = Unit(Vec3::From(camera.forward));
  pose.x = Unit(Cross(pose.z, Vec3::From(camera.up)));
  pose.y = Cross(pose.x, pose.z);

  const float tall = camera.frustum_top - camera.frustum_bottom;
  const float wide = camera.frustum_width != 0 ? 2 * camera.frustum_width
                                               : tall * width / height;
  const float scale = is_orthographic ? 1 : 1 / near;
  left = (camera.frustum_center - wide / 2) * scale;
  bottom = camera.frustum_bottom * scale;
  pixel_width = wide * scale / width;
  pixel_height = tall * scale / height;
}

Camera Camera::Mirrored(const Affine& mirror) const {
  const auto flip = [&](Vec3 direction) {
    return direction - mirror.z * (2 * Dot(direction, mirror.z));
  };
  Camera image = *this;
  image.pose = {flip(pose.x), flip(pose.y), flip(pose.z),
                mirror.origin + flip(pose.origin - mirror.origin)};
  return image;
}

RayMap Camera::RaysIn(const Affine& space, float start) const {
  const Vec3 right = space.LocalDirection(pose.x);
  const Vec3 up = space.LocalDirection(pose.y);
  const Vec3 forward = space.LocalDirection(pose.z);
  const Vec3 eye = space.LocalPoint(pose.origin);
  const Vec3 corner = right * left + up * bottom;
  const Vec3 step_x = right * pixel_width, step_y = up * pixel_height;
  if (is_orthographic) {
    return {.origin = {step_x, step_y, {}, eye + corner + forward * start},
            .direction = {{}, {}, {}, forward}};
  }
  return {.origin = {step_x * start,
                     step_y * start,
                     {},
                     eye + (forward + corner) * start},
          .direction = {step_x, step_y, {}, forward + corner}};
}

Affine Camera::Projection() const {
  const Vec3 axis{-left / pixel_width, -bottom / pixel_height, 1};
  return {.x = {1 / pixel_width, 0, 0},
          .y = {0, 1 / pixel_height, 0},
          .z = is_orthographic ? Vec3{} : axis,
          .origin = is_orthographic ? axis : Vec3{}};
}

}  // namespace ep2::physics::raster
