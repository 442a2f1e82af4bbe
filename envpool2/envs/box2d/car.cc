#include "envpool2/envs/box2d/car.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ep2::box2d {
namespace {

constexpr double kEnginePower = 100'000'000 * kCarUnit * kCarUnit;
constexpr double kWheelInertia = 4000 * kCarUnit * kCarUnit;
constexpr double kGripOnRoad = 1'000'000 * kCarUnit * kCarUnit;
constexpr double kGripOnGrass = kGripOnRoad * 0.6;
constexpr double kTyreStiffness = 205'000 * kCarUnit * kCarUnit;
constexpr double kSteeringTorque = 180 * 900 * kCarUnit * kCarUnit;

b2PolygonShape Part(std::vector<Point> corners) {
  for (Point& each : corners) each = {each.x * kCarUnit, each.y * kCarUnit};
  return Polygon(corners);
}

void Steer(Wheel& wheel, double angle) {
  const double error = angle - wheel.joint->GetJointAngle();
  wheel.joint->SetMotorSpeed(Sign(error) * std::min(50 * std::abs(error), 3.0));
}

void Spin(Wheel& wheel, double throttle, double brake) {
  wheel.spin += kSecondsPerStep * kEnginePower * throttle / kWheelInertia /
                (std::abs(wheel.spin) + 5);
  if (brake >= 0.9) {
    wheel.spin = 0;
  } else if (brake > 0) {
    wheel.spin -= Sign(wheel.spin) * std::min(15 * brake, std::abs(wheel.spin));
  }
  wheel.phase += wheel.spin * kSecondsPerStep;
}

// The ground pushes against the tyre's slip, as far as its grip allows.
void Grip(Wheel& wheel) {
  const b2Vec2 ahead = wheel.body->GetWorldVector({0, 1});
  const b2Vec2 side = wheel.body->GetWorldVector({1, 0});
  const auto speed_along = [&](b2Vec2 axis) {
    const b2Vec2 velocity = wheel.body->GetLinearVelocity();
    return double{axis.x} * velocity.x + double{axis.y} * velocity.y;
  };
  double forward =
      (wheel.spin * kWheelRadius - speed_along(ahead)) * kTyreStiffness;
  double sideways = -speed_along(side) * kTyreStiffness;
  const double force = std::sqrt(forward * forward + sideways * sideways);
  const double grip = wheel.tiles_touched ? kGripOnRoad : kGripOnGrass;
  if (force > grip) {
    forward = forward / force * grip;
    sideways = sideways / force * grip;
  }
  wheel.spin -= kSecondsPerStep * forward * kWheelRadius / kWheelInertia;
  wheel.body->ApplyForceToCenter(Point{sideways * side.x + forward * ahead.x,
                                       sideways * side.y + forward * ahead.y},
                                 true);
}

void SnapshotNumber(Archive& archive, const char* name, double& number) {
  archive.Field(name, number);
  archive.Require(std::abs(number) < 1e15, name);
}

}  // namespace

Car::Car(Scene& scene, Point place, double angle)
    : hull(scene.AddMoving(place, angle)) {
  for (const b2PolygonShape& part : {
           Part({{-60, 130}, {60, 130}, {60, 110}, {-60, 110}}),
           Part({{-15, 120}, {15, 120}, {20, 20}, {-20, 20}}),
           Part({{25, 20},
                 {50, -10},
                 {50, -40},
                 {20, -90},
                 {-20, -90},
                 {-50, -40},
                 {-50, -10},
                 {-25, 20}}),
           Part({{-50, -120}, {50, -120}, {50, -90}, {-50, -90}}),
       }) {
    scene.AddFixture(hull, part, {.density = 1, .is_vehicle = true});
  }
  for (int i = 0; i < 4; ++i) {
    const Point hub = {(i % 2 ? 55 : -55) * kCarUnit,
                       (i < 2 ? 80 : -82) * kCarUnit};
    // Unrotated, as in Gymnasium: the joints pull the wheels into place.
    wheels[i].body = scene.AddMoving({place.x + hub.x, place.y + hub.y}, angle);
    scene.AddFixture(wheels[i].body,
                     Part({{-14, 27}, {14, 27}, {14, -27}, {-14, -27}}),
                     {.density = 0.1, .is_vehicle = true});
    wheels[i].joint = scene.AddHinge(hull, wheels[i].body,
                                     {.on_parent = hub,
                                      .on_child = {0, 0},
                                      .low_angle = -0.4,
                                      .high_angle = 0.4,
                                      .motor_speed = 0,
                                      .motor_torque = kSteeringTorque});
  }
}

void Car::Drive(const Controls& controls) {
  throttle += std::min(std::clamp(controls.gas, 0.0, 1.0) - throttle, 0.1);
  for (int i = 0; i < 4; ++i) {
    const bool is_front = i < 2;
    Steer(wheels[i], is_front ? controls.steering : 0);
    Spin(wheels[i], is_front ? 0 : throttle, controls.brake);
    Grip(wheels[i]);
  }
}

void Car::Snapshot(Archive& archive) {
  SnapshotNumber(archive, "throttle", throttle);
  archive.Each("wheels", wheels.size(), [&](int i) {
    SnapshotNumber(archive, "spin", wheels[i].spin);
    SnapshotNumber(archive, "phase", wheels[i].phase);
    archive.Field("tiles_touched", wheels[i].tiles_touched);
  });
}

}  // namespace ep2::box2d
