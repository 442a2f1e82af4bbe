// A point, a direction or a ray in each lane.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_VECTORS_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_VECTORS_H_

#include "envpool2/sim/mujoco/raster/kernel/lanes.h"

namespace ep2::physics::raster::EP2_KERNEL {

// Also colours, as a Vec3 is.
struct Vectors {
  Vectors() = default;
  EP2_ALWAYS_INLINE Vectors(Floats x, Floats y, Floats z) : x(x), y(y), z(z) {}
  EP2_ALWAYS_INLINE Vectors(const Vec3& all) : x(all.x), y(all.y), z(all.z) {}
  EP2_ALWAYS_INLINE Vec3 operator[](int lane) const {
    return {x[lane], y[lane], z[lane]};
  }

  Floats x, y, z;
};

EP2_ALWAYS_INLINE Vectors operator+(const Vectors& a, const Vectors& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
EP2_ALWAYS_INLINE Vectors operator-(const Vectors& a, const Vectors& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
EP2_ALWAYS_INLINE Vectors operator*(const Vectors& a, const Vectors& b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
EP2_ALWAYS_INLINE Vectors operator*(const Vectors& a, Floats b) {
  return {a.x * b, a.y * b, a.z * b};
}
EP2_ALWAYS_INLINE Floats Dot(const Vectors& a, const Vectors& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
EP2_ALWAYS_INLINE Vectors Cross(const Vectors& a, const Vectors& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
EP2_ALWAYS_INLINE Floats InverseLength(const Vectors& a) {
  return 1.0f / Sqrt(Max(Dot(a, a), 1e-30f));
}
EP2_ALWAYS_INLINE Vectors Unit(const Vectors& a) {
  return a * InverseLength(a);
}
EP2_ALWAYS_INLINE Vectors Only(Mask mask, const Vectors& a) {
  return {Only(mask, a.x), Only(mask, a.y), Only(mask, a.z)};
}
EP2_ALWAYS_INLINE Vectors Where(Mask mask, const Vectors& yes,
                                const Vectors& no) {
  return {Where(mask, yes.x, no.x), Where(mask, yes.y, no.y),
          Where(mask, yes.z, no.z)};
}
EP2_ALWAYS_INLINE Vectors Saturated(const Vectors& a) {
  return {Clamp(a.x, 0.0f, 1.0f), Clamp(a.y, 0.0f, 1.0f),
          Clamp(a.z, 0.0f, 1.0f)};
}
EP2_ALWAYS_INLINE Vectors Load(const float (&by_axis)[3][kLanes]) {
  return {Load(by_axis[0]), Load(by_axis[1]), Load(by_axis[2])};
}

// As the members of Affine.
EP2_ALWAYS_INLINE Vectors Direction(const Affine& map, const Vectors& d) {
  return Vectors(map.x) * d.x + Vectors(map.y) * d.y + Vectors(map.z) * d.z;
}
EP2_ALWAYS_INLINE Vectors Point(const Affine& map, const Vectors& p) {
  return map.origin + Direction(map, p);
}
EP2_ALWAYS_INLINE Vectors Point(const Affine& map, Floats x, Floats y) {
  return map.origin + Vectors(map.x) * x + Vectors(map.y) * y;
}
EP2_ALWAYS_INLINE Vectors LocalDirection(const Affine& pose, const Vectors& d) {
  return {Dot(d, pose.x), Dot(d, pose.y), Dot(d, pose.z)};
}
EP2_ALWAYS_INLINE Vectors LocalPoint(const Affine& pose, const Vectors& p) {
  return LocalDirection(pose, p - pose.origin);
}

struct Rays {
  EP2_ALWAYS_INLINE Vectors At(Floats t) const {
    return origin + direction * t;
  }
  // That lane's ray in all lanes.
  EP2_ALWAYS_INLINE Rays operator[](int lane) const {
    return {origin[lane], direction[lane]};
  }

  Vectors origin, direction;
};

// The centres of a block's pixels.
struct Pixels {
  EP2_ALWAYS_INLINE Pixels(int block, int strip) {
    static constexpr float kX[] = {.5, 1.5, .5, 1.5, 2.5, 3.5, 2.5, 3.5};
    static constexpr float kY[] = {.5, .5, 1.5, 1.5, .5, .5, 1.5, 1.5};
    x = Load(kX) + static_cast<float>(block * kBlockWidth);
    y = Load(kY) + static_cast<float>(strip * kBlockHeight);
  }

  EP2_ALWAYS_INLINE Rays Cast(const RayMap& rays) const {
    return {Point(rays.origin, x, y), Point(rays.direction, x, y)};
  }

  // Through the block's corners, in the first four lanes.
  EP2_ALWAYS_INLINE Rays CastCorners(const RayMap& rays) const {
    static constexpr float kX[kLanes] = {-.5, 2.5, -.5, 2.5};
    static constexpr float kY[kLanes] = {-.5, -.5, .5, .5};
    Pixels corners = *this;
    corners.x = x + Load(kX);
    corners.y = y + Load(kY);
    return corners.Cast(rays);
  }

  Floats x, y;
};

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_VECTORS_H_
