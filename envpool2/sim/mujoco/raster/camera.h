// Which ray each point of the image shows, and where points are in the image.
//
// The image's x runs to the right and its y upwards, in pixels, from the lower
// left corner. That is OpenGL's way, and it decides which pixels form a quad.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_CAMERA_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_CAMERA_H_

#include <mujoco/mujoco.h>

#include "envpool2/sim/mujoco/raster/geometry.h"

namespace ep2::physics::raster {

// Each pixel has this many samples of depth and colour. A surface is tested at
// all of them and shaded once, as in OpenGL's multisampling.
inline constexpr int kSamples = 4;

// OpenGL rounds vertices to 256ths of a pixel, and a sample that is then on an
// edge goes to what is above it or to its right. For a level or an upright
// edge, where that decides a whole row of pixels, this shift of the samples
// does the same.
inline constexpr float kTieBreak = 1 / 512.0f;

// From the pixel's centre. This is the rotated grid of Mesa and of most GPUs.
inline constexpr Vec3 kSampleOffsets[kSamples] = {
    {kTieBreak - 0.125f, kTieBreak - 0.375f},
    {kTieBreak + 0.375f, kTieBreak - 0.125f},
    {kTieBreak - 0.375f, kTieBreak + 0.125f},
    {kTieBreak + 0.125f, kTieBreak + 0.375f}};

// The ray of (x, y) is at origin.Point({x, y}) + t * direction.Point({x, y}),
// where t grows as fast as the depth along the camera's axis.
struct RayMap {
  Affine origin, direction;
};

struct Camera {
  Camera() = default;
  Camera(const mjvGLCamera& camera, int width, int height);

  // Its image in the plane z = 0 of `mirror`.
  Camera Mirrored(const Affine& mirror) const;

  // In the coordinates of `space`, and with t = 0 at the depth `start`.
  RayMap RaysIn(const Affine& space, float start) const;

  // Takes a point of the camera's own space to (x * w, y * w, w) in the image.
  Affine Projection() const;

  int width, height;
  Affine pose;  // x is right, y is up and z is forward
  bool is_orthographic;
  float near, far;
  // The image's corner and the size of a pixel, at a depth of 1.
  float left, bottom, pixel_width, pixel_height;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_CAMERA_H_
