// Points, turns and boxes in the world's frame: x runs along the table, y away
// from the robot, and z up.
#ifndef ENVPOOL2_ENVS_METAWORLD_GEOMETRY_H_
#define ENVPOOL2_ENVS_METAWORLD_GEOMETRY_H_

#include <algorithm>
#include <array>
#include <cmath>

namespace ep2::metaworld {

struct Vec3 {
  static Vec3 From(const double* values) {
    return {values[0], values[1], values[2]};
  }
  // Returns the end of what it wrote.
  double* CopyTo(double* to) const {
    for (const double value : {x, y, z}) *to++ = value;
    return to;
  }
  Vec3 AtHeight(double height) const { return {x, y, height}; }

  double x = 0, y = 0, z = 0;
};

inline Vec3 operator+(Vec3 a, Vec3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}

// Each axis counts by its weight.
inline double Distance(Vec3 a, Vec3 b, Vec3 weights = {1, 1, 1}) {
  const double x = (a.x - b.x) * weights.x, y = (a.y - b.y) * weights.y,
               z = (a.z - b.z) * weights.z;
  return std::sqrt(x * x + y * y + z * z);
}

// Weights for a distance as it is seen from above, and from the robot.
inline constexpr Vec3 kFromAbove{1, 1, 0}, kFromRobot{1, 0, 1};

// For the constants that the reference holds as float32.
constexpr Vec3 Rounded(float x, float y, float z) { return {x, y, z}; }

using Quat = std::array<double, 4>;

struct Range {
  Vec3 Clip(Vec3 point) const {
    return {std::clamp(point.x, low.x, high.x),
            std::clamp(point.y, low.y, high.y),
            std::clamp(point.z, low.z, high.z)};
  }

  Vec3 low, high;
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_GEOMETRY_H_
