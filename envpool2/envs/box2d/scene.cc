#include "envpool2/envs/box2d/scene.h"

#include <algorithm>

namespace ep2::box2d {
namespace {

constexpr int kVelocityIterations = 180, kPositionIterations = 60;
constexpr uint16_t kGroundCategory = 1, kVehicleCategory = 2;

}  // namespace

b2PolygonShape Polygon(const std::vector<Point>& corners) {
  b2Vec2 rounded[b2_maxPolygonVertices];
  std::copy(corners.begin(), corners.end(), rounded);
  b2PolygonShape shape;
  shape.Set(rounded, static_cast<int32>(corners.size()));
  return shape;
}

b2PolygonShape Rectangle(double half_width, double half_height) {
  b2PolygonShape shape;
  shape.SetAsBox(half_width, half_height);
  return shape;
}

b2EdgeShape Edge(Point from, Point to) {
  b2EdgeShape shape;
  shape.Set(from, to);
  return shape;
}

Scene::Scene(double gravity, const SceneLimits& limits,
             b2ContactListener& listener)
    : gravity_(0, gravity), limits_(limits), listener_(listener) {
  Renew();
}

void Scene::Renew() {
  world_ = std::make_unique<b2World>(gravity_);
  world_->SetContactListener(&listener_);
  is_damaged_ = false;
  ground_.clear();
  moving_.clear();
  fixtures_.clear();
  hinges_.clear();
}

void Scene::Empty(bool newest_ground_first) {
  if (is_damaged_) return Renew();
  world_->SetContactListener(nullptr);
  if (newest_ground_first) std::reverse(ground_.begin(), ground_.end());
  for (auto* bodies : {&ground_, &moving_}) {
    for (b2Body* body : *bodies) world_->DestroyBody(body);
    bodies->clear();
  }
  fixtures_.clear();
  hinges_.clear();
  world_->SetContactListener(&listener_);
}

b2Body* Scene::AddGround() {
  const b2BodyDef definition;
  return Allocating(
      [&] { return ground_.emplace_back(world_->CreateBody(&definition)); });
}

b2Body* Scene::AddMoving(Point position, double angle) {
  b2BodyDef definition;
  definition.type = b2_dynamicBody;
  definition.position = position;
  definition.angle = angle;
  return Allocating(
      [&] { return moving_.emplace_back(world_->CreateBody(&definition)); });
}

void Scene::AddFixture(b2Body* body, const b2Shape& shape, Material material) {
  b2FixtureDef definition;
  definition.shape = &shape;
  definition.density = material.density;
  definition.friction = material.friction;
  definition.isSensor = material.is_sensor;
  definition.userData = reinterpret_cast<void*>(fixtures_.size());
  if (material.is_vehicle) {
    definition.filter.categoryBits = kVehicleCategory;
    definition.filter.maskBits = kGroundCategory;
  }
  Allocating([&] { fixtures_.push_back(body->CreateFixture(&definition)); });
}

b2RevoluteJoint* Scene::AddHinge(b2Body* parent, b2Body* child,
                                 const Hinge& hinge) {
  b2RevoluteJointDef definition;
  definition.bodyA = parent;
  definition.bodyB = child;
  definition.localAnchorA = hinge.on_parent;
  definition.localAnchorB = hinge.on_child;
  definition.referenceAngle = child->GetAngle() - parent->GetAngle();
  definition.enableLimit = definition.enableMotor = true;
  definition.lowerAngle = hinge.low_angle;
  definition.upperAngle = hinge.high_angle;
  definition.motorSpeed = hinge.motor_speed;
  definition.maxMotorTorque = hinge.motor_torque;
  return Allocating([&] {
    return hinges_.emplace_back(
        static_cast<b2RevoluteJoint*>(world_->CreateJoint(&definition)));
  });
}

void Scene::Step() {
  Allocating([&] {
    world_->Step(kSecondsPerStep, kVelocityIterations, kPositionIterations);
  });
}

}  // namespace ep2::box2d
