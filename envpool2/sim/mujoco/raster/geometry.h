// Points, directions and maps between spaces, one at a time.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_GEOMETRY_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_GEOMETRY_H_

#include <algorithm>
#include <cmath>
#include <limits>

namespace ep2::physics::raster {

inline constexpr float kFar = std::numeric_limits<float>::infinity();
inline constexpr float kPi = 3.14159265f;

// Also a colour: red, green and blue, where 1 is full.
struct Vec3 {
  float x = 0, y = 0, z = 0;

  static Vec3 From(const float* values) {
    return {values[0], values[1], values[2]};
  }
  float operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

inline Vec3 operator+(Vec3 a, Vec3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Vec3 operator-(Vec3 a, Vec3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
inline Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
inline Vec3 operator*(Vec3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
inline Vec3 operator*(Vec3 a, Vec3 b) {
  return {a.x * b.x, a.y * b.y, a.z * b.z};
}
inline bool operator==(Vec3 a, Vec3 b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}
inline float Dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline Vec3 Cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline float Length(Vec3 a) { return std::sqrt(Dot(a, a)); }
inline Vec3 Unit(Vec3 a) { return a * (1 / std::max(Length(a), 1e-30f)); }
inline Vec3 Abs(Vec3 a) {
  return {std::abs(a.x), std::abs(a.y), std::abs(a.z)};
}

// Takes the point p to origin + p.x * x + p.y * y + p.z * z.
struct Affine {
  Vec3 x{1, 0, 0}, y{0, 1, 0}, z{0, 0, 1}, origin;

  static Affine Scaling(Vec3 by, Vec3 origin = {}) {
    return {{by.x, 0, 0}, {0, by.y, 0}, {0, 0, by.z}, origin};
  }

  Vec3 Direction(Vec3 d) const { return x * d.x + y * d.y + z * d.z; }
  Vec3 Point(Vec3 p) const { return origin + Direction(p); }

  // The inverses of those, for a pose: a map that keeps lengths.
  Vec3 LocalDirection(Vec3 d) const {
    return {Dot(d, x), Dot(d, y), Dot(d, z)};
  }
  Vec3 LocalPoint(Vec3 p) const { return LocalDirection(p - origin); }

  // First `inner`, then this.
  Affine After(const Affine& inner) const {
    return {Direction(inner.x), Direction(inner.y), Direction(inner.z),
            Point(inner.origin)};
  }
};

// Its sides are parallel to the axes. It starts empty.
struct Bounds {
  Vec3 low{kFar, kFar, kFar}, high{-kFar, -kFar, -kFar};

  static Bounds Around(Vec3 half_size) { return {-half_size, half_size}; }

  void Add(const Bounds& more) {
    low = {std::min(low.x, more.low.x), std::min(low.y, more.low.y),
           std::min(low.z, more.low.z)};
    high = {std::max(high.x, more.high.x), std::max(high.y, more.high.y),
            std::max(high.z, more.high.z)};
  }
  void Add(Vec3 point) { Add(Bounds{point, point}); }

  Vec3 centre() const { return (low + high) * 0.5f; }
  Vec3 half_size() const { return (high - low) * 0.5f; }

  // Bit i of `index` chooses the high end of axis i.
  Vec3 Corner(int index) const {
    return {index & 1 ? high.x : low.x, index & 2 ? high.y : low.y,
            index & 4 ? high.z : low.z};
  }
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_GEOMETRY_H_
