// Where rays meet the shapes that have a formula, in the shape's own space.
//
// Each gives the t at which a ray enters, or kFar. A ray that starts inside a
// solid enters at a negative t, so it shows nothing: OpenGL culls back faces.
// Discriminants come from cross products, which stay exact far from the shape.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_PRIMITIVES_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_PRIMITIVES_H_

#include "envpool2/sim/mujoco/raster/kernel/vectors.h"

namespace ep2::physics::raster::EP2_KERNEL {

// Rays meet flat shapes from either side.
EP2_ALWAYS_INLINE Floats MeetPlane(const Rays& rays) {
  return -rays.origin.z / rays.direction.z;
}

EP2_ALWAYS_INLINE Floats EnterRectangle(const Rays& rays, const Vec3& size) {
  const Floats t = MeetPlane(rays);
  const Vectors point = rays.At(t);
  return Where((Abs(point.x) <= size.x) & (Abs(point.y) <= size.y), t, kFar);
}

EP2_ALWAYS_INLINE Floats EnterDisc(const Rays& rays, float radius) {
  const Floats t = MeetPlane(rays);
  const Vectors p = rays.At(t);
  return Where(p.x * p.x + p.y * p.y <= radius * radius, t, kFar);
}

EP2_ALWAYS_INLINE Floats EnterBall(const Rays& rays, float radius) {
  const auto& [origin, direction] = rays;
  const Vectors moment = Cross(origin, direction);
  const Floats speed = Dot(direction, direction);
  const Floats discriminant = speed * (radius * radius) - Dot(moment, moment);
  const Floats t =
      (Dot(origin, direction) + Sqrt(Max(discriminant, 0.0f))) / -speed;
  return Where(discriminant >= 0.0f, t, kFar);
}

EP2_ALWAYS_INLINE Floats EnterEllipsoid(const Rays& rays, const Vec3& size) {
  const Vectors shrink = Vec3{1 / size.x, 1 / size.y, 1 / size.z};
  return EnterBall({rays.origin * shrink, rays.direction * shrink}, 1);
}

// A tube around the whole z axis.
struct EndlessTube {
  EP2_ALWAYS_INLINE EndlessTube(const Rays& rays, float radius) {
    const auto& [o, d] = rays;
    const Floats moment = o.x * d.y - o.y * d.x;
    // Never zero, so that a ray along the axis enters far away.
    const Floats speed = d.x * d.x + d.y * d.y + 1e-20f;
    const Floats discriminant = speed * (radius * radius) - moment * moment;
    is_hit = discriminant >= 0.0f;
    t = (o.x * d.x + o.y * d.y + Sqrt(Max(discriminant, 0.0f))) / -speed;
    z = o.z + d.z * t;
  }

  Mask is_hit;
  Floats t, z;
};

EP2_ALWAYS_INLINE Floats EnterTube(const Rays& rays, const Vec3& size) {
  const EndlessTube tube(rays, size.x);
  return Where(tube.is_hit & (Abs(tube.z) <= size.z), tube.t, kFar);
}

// A ray that passes the end of the tube can only enter the ball at that end.
EP2_ALWAYS_INLINE Floats EnterCapsule(const Rays& rays, const Vec3& size) {
  const EndlessTube tube(rays, size.x);
  const Mask on_side = Abs(tube.z) <= size.z;
  Floats t = tube.t;
  if (Any(tube.is_hit & ~on_side)) {
    Rays from_end = rays;
    from_end.origin.z = rays.origin.z - Clamp(tube.z, -size.z, size.z);
    t = Where(on_side, t, EnterBall(from_end, size.x));
  }
  return Where(tube.is_hit, t, kFar);
}

template <Form form>
EP2_ALWAYS_INLINE Floats Enter(const Rays& rays, const Vec3& size) {
  static_assert(form != Form::kTriangles);
  if constexpr (form == Form::kRectangle) return EnterRectangle(rays, size);
  if constexpr (form == Form::kDisc) return EnterDisc(rays, size.x);
  if constexpr (form == Form::kEllipsoid) return EnterEllipsoid(rays, size);
  if constexpr (form == Form::kCapsule) return EnterCapsule(rays, size);
  if constexpr (form == Form::kTube) return EnterTube(rays, size);
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_PRIMITIVES_H_
