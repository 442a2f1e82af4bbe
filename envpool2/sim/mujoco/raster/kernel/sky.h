// The background: the sky, and the haze at the horizon.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SKY_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SKY_H_

#include "envpool2/sim/mujoco/raster/kernel/sampling.h"

namespace ep2::physics::raster::EP2_KERNEL {

class Background {
 public:
  Background(const Scene& scene, Canvas& canvas)
      : sky_(scene.sky),
        far_(scene.direct.camera.far),
        image_(canvas.sky),
        blocks_across_(canvas.blocks_across),
        directions_(scene.direct.camera.RaysIn({}, 0).direction) {
    Affine& known = image_.directions;
    if (known.x == directions_.x && known.y == directions_.y &&
        known.origin == directions_.origin) {
      return;
    }
    known = directions_;
    std::fill(image_.is_known.begin(), image_.is_known.end(), false);
  }

  EP2_ALWAYS_INLINE const int32_t* Colours(int block, int strip) {
    const int index = strip * blocks_across_ + block;
    if (!image_.is_known[index]) Paint(Pixels(block, strip), index);
    return image_.blocks[index].pixels;
  }

  EP2_ALWAYS_INLINE Floats Depths(const Pixels& pixels) const {
    if (!sky_.texture) return far_;
    const Vectors d = Point(directions_, pixels.x, pixels.y);
    return sky_.radius / Sqrt(Max(d.x * d.x + d.y * d.y, d.z * d.z));
  }

 private:
  __attribute__((noinline)) void Paint(const Pixels& pixels, int index) {
    // A skybox has y upwards.
    const TextureMap map{sky_.texture,
                         TextureMap::kPoint,
                         {{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {}}};
    const Footprint at{Point(directions_, pixels.x, pixels.y), directions_.x,
                       directions_.y};
    Store(sky_.texture ? Sample(map, at, ~0) : Ints(0),
          image_.blocks[index].pixels);
    image_.is_known[index] = true;
  }

  const Sky sky_;
  const float far_;
  SkyImage& image_;
  const int blocks_across_;
  const Affine directions_;
};

// Where rays through these points of the image meet the haze.
struct HazeHits {
  EP2_ALWAYS_INLINE HazeHits(const Haze& haze, float radius, Floats x,
                             Floats y) {
    const Vectors d = Point(haze.directions, x, y);
    const Floats rise = d.z / haze.height;
    depth = 1.0f / (Sqrt(d.x * d.x + d.y * d.y) / radius - rise * haze.width);
    height = 1.0f + rise * depth;
  }

  EP2_ALWAYS_INLINE Mask IsHit() const {
    return (height >= 0.0f) & (height <= 1.0f) & (depth > 0.0f);
  }

  EP2_ALWAYS_INLINE Floats Alpha(const Haze& haze) const {
    return Min(height / haze.densest, (1.0f - height) / (1 - haze.densest));
  }

  Floats depth;
  Floats height;  // from 0 at the plane to 1 at the camera
};

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SKY_H_
