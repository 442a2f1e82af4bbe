// A car seen from above, with rear-wheel drive and tyres that can skid.
#ifndef ENVPOOL2_ENVS_BOX2D_CAR_H_
#define ENVPOOL2_ENVS_BOX2D_CAR_H_

#include <array>

#include "envpool2/envs/box2d/scene.h"

namespace ep2::box2d {

inline constexpr double kCarUnit = 0.02;  // in metres
inline constexpr double kWheelRadius = 27 * kCarUnit;
inline constexpr double kWheelHalfWidth = 14 * kCarUnit;

struct Controls {
  double steering = 0;  // the wheels' angle, positive to the left
  double gas = 0, brake = 0;
};

struct Wheel {
  b2Body* body = nullptr;
  b2RevoluteJoint* joint = nullptr;
  double spin = 0;   // radians per second
  double phase = 0;  // radians
  uint16_t tiles_touched = 0;
};

struct Car {
  Car() = default;
  Car(Scene& scene, Point place, double angle);

  // Applies the forces for the scene's next step.
  void Drive(const Controls& controls);
  void Snapshot(Archive& archive);

  b2Body* hull = nullptr;
  std::array<Wheel, 4> wheels;  // the front ones first
  double throttle = 0;
};

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_CAR_H_
