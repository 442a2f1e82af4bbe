// A Box2D world that remembers the order in which its parts were made.
//
// Every number is rounded to float32 where Gymnasium hands it to the engine.
#ifndef ENVPOOL2_ENVS_BOX2D_SCENE_H_
#define ENVPOOL2_ENVS_BOX2D_SCENE_H_

#include <Box2D/Box2D.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <vector>

#include "envpool2/archive.h"

namespace ep2::box2d {

inline constexpr int kFramesPerSecond = 50;
inline constexpr double kSecondsPerStep = 1.0 / kFramesPerSecond;
inline constexpr double kPi = 3.141592653589793;

inline double Sign(double x) { return (x > 0) - (x < 0); }

struct Point {
  operator b2Vec2() const {
    return {static_cast<float>(x), static_cast<float>(y)};
  }
  double x, y;
};

b2PolygonShape Polygon(const std::vector<Point>& corners);
b2PolygonShape Rectangle(double half_width, double half_height);
b2EdgeShape Edge(Point from, Point to);

struct Material {
  double density = 0;
  double friction = 0.2;
  // A part of a vehicle touches the ground, but no other part.
  bool is_vehicle = false;
  bool is_sensor = false;
};

struct Hinge {
  Point on_parent, on_child;
  double low_angle, high_angle;
  double motor_speed = 0, motor_torque = 0;
};

// What a task's scene never exceeds. It sets the size of a snapshot.
struct SceneLimits {
  static constexpr int kMostMovingBodies = 5;

  int fixtures, moving_fixtures, moving_bodies;
  int contacts, contact_points;
};

// What a snapshot holds of a body that moves.
struct BodyState {
  void Snapshot(Archive& archive);

  b2Vec2 centre{0, 0}, velocity{0, 0};
  float angle = 0, spin = 0, sleep_time = 0;
  bool is_awake = false;
};

class Scene {
 public:
  Scene(double gravity, const SceneLimits& limits, b2ContactListener& listener);

  // Starts again with a new world.
  void Renew();
  // Empties the world, the ground first. The engine then reuses the ids that
  // it gave to the fixtures, which decide the order of later contacts.
  void Empty(bool newest_ground_first);

  // All ground comes before anything that moves: the patched engine needs it.
  b2Body* AddGround();
  b2Body* AddMoving(Point position, double angle);
  void AddFixture(b2Body* body, const b2Shape& shape, Material material);
  b2RevoluteJoint* AddHinge(b2Body* parent, b2Body* child, const Hinge& hinge);

  // The number of fixtures that were made before it.
  static size_t IndexOf(const b2Fixture* fixture) {
    return reinterpret_cast<uintptr_t>(fixture->GetUserData());
  }

  const b2World& world() const { return *world_; }
  void Step();
  // A world in which memory has run out is fit only for Renew and Empty.
  bool is_damaged() const { return is_damaged_; }

  // All that a step reads and that building the scene does not determine.
  // Loading needs a scene of the same parts, which is safe to use if it throws.
  void Snapshot(Archive& archive);

 private:
  friend struct ::b2StateAccess;

  // For calls into the engine that may allocate.
  template <typename Call>
  auto Allocating(Call call) try {
    return call();
  } catch (const std::bad_alloc&) {
    is_damaged_ = true;
    throw;
  }

  b2Vec2 gravity_;
  SceneLimits limits_;
  b2ContactListener& listener_;
  std::unique_ptr<b2World> world_;
  std::vector<b2Body*> ground_, moving_;
  std::vector<b2Fixture*> fixtures_;
  std::vector<b2RevoluteJoint*> hinges_;
  bool is_damaged_ = false;
};

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_SCENE_H_
