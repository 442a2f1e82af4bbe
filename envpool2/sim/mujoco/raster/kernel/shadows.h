// Which points a lamp does not reach.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SHADOWS_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SHADOWS_H_

#include "envpool2/sim/mujoco/raster/kernel/primitives.h"
#include "envpool2/sim/mujoco/raster/kernel/traversal.h"

namespace ep2::physics::raster::EP2_KERNEL {

static_assert(Shadow::Casters::kSize == kLanes);

// The rays are in the world, and end at t = 1.
EP2_ALWAYS_INLINE Mask Blocks(const Shape& caster, const Rays& to_lamp,
                              Mask wanted) {
  const Rays rays{LocalPoint(caster.pose, to_lamp.origin),
                  LocalDirection(caster.pose, to_lamp.direction)};
  Floats t = kFar;
  switch (caster.form) {
    case Form::kRectangle:
      t = EnterRectangle(rays, caster.size);
      break;
    case Form::kDisc:
      t = EnterDisc(rays, caster.size.x);
      break;
    case Form::kEllipsoid:
      t = EnterEllipsoid(rays, caster.size);
      break;
    case Form::kCapsule:
      t = EnterCapsule(rays, caster.size);
      break;
    case Form::kTube:
      t = EnterTube(rays, caster.size);
      break;
    case Form::kTriangles: {
      Bundle bundle;
      bundle.rays[0] = rays;
      bundle.near[0] = 0.0f;
      Store(Where(wanted, Floats(1), Floats(-kFar)), bundle.far[0]);
      Trace<Query::kAny>(*caster.triangles, bundle);
      return ~(Load(bundle.triangle[0]) == -1);
    }
  }
  return wanted & (t > 0.0f) & (t <= 1.0f);
}

// From a place in the frustum, along one axis, to the middle of its texel.
// MuJoCo draws the frustum inside the map's empty border, but looks it up as if
// it filled the map.
EP2_ALWAYS_INLINE Floats WayToTexel(Floats place, float texels) {
  const Floats texel = Floor((place + 1.0f) * (texels / 2));
  return (texel * 2.0f + (1 - texels)) * (1 / (texels - 2)) - place;
}

// The lamp sees the points at (x, y) and this depth.
EP2_ALWAYS_INLINE Rays RaysToLamp(const Shadow& shadow, const Vectors& points,
                                  const Vectors& normals, Floats x, Floats y,
                                  Floats depth) {
  constexpr float kLeastFacing = 0.05f;
  constexpr float kLeastOffset = 0.02f;  // in texels, against rounding
  const Floats half_width = (shadow.is_spot ? depth : 1.0f) * (1 / shadow.zoom);
  const Vectors aside =
      (Vectors(shadow.pose.x) * WayToTexel(x, shadow.texels) +
       Vectors(shadow.pose.y) * WayToTexel(y, shadow.texels)) *
      half_width;
  const Vectors moved = points + aside;
  const Vectors forward = shadow.is_spot
                              ? (moved - shadow.pose.origin) * (1.0f / depth)
                              : shadow.pose.z;
  // OpenGL pushes a caster back by one and a half times its slope in the map.
  // That matters where a surface would shade itself, so the receiver's serves.
  const Floats slope =
      Max(Abs(Dot(normals, shadow.pose.x)), Abs(Dot(normals, shadow.pose.y))) /
      Max(Abs(Dot(normals, forward)), kLeastFacing);
  const Floats back =
      (slope * 1.5f + kLeastOffset) * half_width * (2 / shadow.texels);
  return {moved - forward * back, forward * (shadow.near - depth)};
}

// The points lie on `receiver`, whose normals there are given, in the world.
// Only the lanes in `wanted` are looked at.
EP2_NEVER_INLINE Mask InShadow(const Shadow& shadow, const Shape& receiver,
                               const Vectors& points, const Vectors& normals,
                               const Mask& wanted) {
  const Vectors from_lamp = points - shadow.pose.origin;
  const Vectors seen = LocalDirection(shadow.pose, from_lamp);
  const Floats spread = shadow.is_spot ? seen.z : 1.0f;
  const Floats scale = shadow.zoom / spread;
  const Floats x = seen.x * scale, y = seen.y * scale;
  Mask open = wanted & (Max(Abs(x), Abs(y)) < 1 - 2 / shadow.texels) &
              (seen.z > shadow.near);
  if (!Any(open)) return 0;

  // A surface that faces away is in its own shadow.
  const Vectors light = shadow.is_spot ? from_lamp : shadow.pose.z;
  Mask dark = 0;
  if (receiver.casts_shadow && !receiver.is_plane) {
    dark = open & (Dot(normals, light) > 0.0f);
    open = open & ~dark;
    if (!Any(open)) return dark;
  }

  const float low_x = Least(open, x), high_x = Greatest(open, x);
  const float low_y = Least(open, y), high_y = Greatest(open, y);
  const float farthest = Greatest(open, seen.z);
  for (const Shadow::Casters& group : shadow.casters) {
    const Mask overlaps =
        (Load(group.low_x) <= high_x) & (Load(group.high_x) >= low_x) &
        (Load(group.low_y) <= high_y) & (Load(group.high_y) >= low_y) &
        (Load(group.nearest) < farthest);
    if (!Any(overlaps)) continue;
    const Rays to_lamp = RaysToLamp(shadow, points, normals, x, y, seen.z);
    for (int bits = LaneBits(overlaps); bits; bits &= bits - 1) {
      const Shape& caster = *group.shapes[__builtin_ctz(bits)];
      // All other shapes are convex.
      if (caster.geom == receiver.geom && caster.form != Form::kTriangles) {
        continue;
      }
      const Mask blocked = Blocks(caster, to_lamp, open);
      dark = dark | blocked;
      open = open & ~blocked;
      if (!Any(open)) return dark;
    }
  }
  return dark;
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_SHADOWS_H_
