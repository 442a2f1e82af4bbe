// A two-legged robot with a lidar, which must walk to the right.
#include <cmath>

#include "envpool2/envs/box2d/legged.h"
#include "envpool2/envs/box2d/terrain.h"
#include "envpool2/family.h"

namespace ep2::box2d {
namespace {

constexpr int kJoints = 4;  // hip, knee, hip, knee
constexpr double kJointSpeeds[kJoints] = {4, 6, 4, 6};
constexpr float kMotorTorque = 80;
constexpr double kLegWidth = 8 / kPixelsPerMetre;
constexpr double kLegLength = 34 / kPixelsPerMetre;
constexpr double kHipHeight = -8 / kPixelsPerMetre;
constexpr int kRays = 10;
constexpr double kFinish = (kTerrainPoints - 10) * kTerrainStep;
// There is at most one block for every five points of terrain.
constexpr SceneLimits kLimits = {.fixtures = 256,
                                 .moving_fixtures = 5,
                                 .moving_bodies = 5,
                                 .contacts = 160,
                                 .contact_points = 96};

const std::array<Point, kRays> kRayReach = [] {
  constexpr double kRange = 160 / kPixelsPerMetre;
  std::array<Point, kRays> reach;
  for (int i = 0; i < kRays; ++i) {
    const double angle = 1.5 * i / kRays;
    reach[i] = {std::sin(angle) * kRange, -std::cos(angle) * kRange};
  }
  return reach;
}();

struct NearestGround : b2RayCastCallback {
  float32 ReportFixture(b2Fixture* fixture, const b2Vec2&, const b2Vec2&,
                        float32 at) override {
    if (fixture->GetBody()->GetType() != b2_staticBody) return -1;
    return fraction = at;
  }
  float fraction = 1;
};

class BipedalWalker : public Legged<4 + 2 * 5 + kRays> {
 public:
  struct Config {
    Config(Spec& spec, bool hardcore_by_default)
        : hardcore(spec.BoolOption("hardcore", hardcore_by_default)) {
      Declare(spec, kLimits);
      std::vector<double> high = {kPi, 5, 5,   5, kPi, 5, kPi,
                                  5,   5, kPi, 5, kPi, 5, 5};
      high.insert(high.end(), kRays, 1);
      Space observation = SymmetricBox(high);
      observation.low[8] = observation.low[13] = 0;
      spec.Observation(observation);
      spec.Action(SymmetricBox({1, 1, 1, 1}));
    }

    bool hardcore;
  };

  explicit BipedalWalker(const Config& config)
      : Legged(/*gravity=*/-10, kLimits), config_(config) {}

  void Reset(const Start& start) {
    if (start.seed) {
      Reseed(*start.seed);
      scene_.Renew();
    }
    scene_.Empty(/*newest_ground_first=*/true);
    BuildLevel();
    constexpr float kIdle[kJoints] = {};
    Step(kIdle);
  }

  Outcome Advance(const Row& action) { return Step(action.Field<float>(0)); }

 private:
  void Build() override {
    AddTerrain(scene_, generator_, config_.hardcore);
    const Point start = {kTerrainStep * kFlatStartPoints / 2,
                         kTerrainHeight + 2 * kLegLength};
    AddHull(start, {{-30, 9}, {6, 9}, {34, 1}, {34, -8}, {-30, -8}});
    hull_->ApplyForceToCenter(Point{generator_.Uniform(-5, 5), 0}, true);
    for (int i : {0, 1}) {
      const auto add_limb = [&](double drop, double width) {
        b2Body* limb = scene_.AddMoving({start.x, start.y - drop - kHipHeight},
                                        (2 * i - 1) * 0.05);
        scene_.AddFixture(limb, Rectangle(width / 2, kLegLength / 2), kLeg);
        return limb;
      };
      const Point top = {0, kLegLength / 2}, bottom = {0, -kLegLength / 2};
      b2Body* thigh = add_limb(kLegLength / 2, kLegWidth);
      feet_[i] = add_limb(kLegLength * 3 / 2, 0.8 * kLegWidth);
      // Each step sets the motors.
      joints_[2 * i] = scene_.AddHinge(hull_, thigh,
                                       {.on_parent = {0, kHipHeight},
                                        .on_child = top,
                                        .low_angle = -0.8,
                                        .high_angle = 1.1});
      joints_[2 * i + 1] = scene_.AddHinge(thigh, feet_[i],
                                           {.on_parent = bottom,
                                            .on_child = top,
                                            .low_angle = -1.6,
                                            .high_angle = -0.1});
    }
  }

  Outcome Step(const float* action) {
    float efforts[kJoints];
    for (int i = 0; i < kJoints; ++i) {
      efforts[i] = std::min(std::abs(action[i]), 1.0f);
      joints_[i]->SetMotorSpeed(kJointSpeeds[i] * Sign(action[i]));
      joints_[i]->SetMaxMotorTorque(kMotorTorque * efforts[i]);
    }
    scene_.Step();
    Sense();

    const double x = hull_->GetPosition().x;
    // In float32, the type that the action gives it in Gymnasium.
    float reward =
        Gain(130 * x / kPixelsPerMetre - 5.0 * std::abs(hull_->GetAngle()));
    for (float effort : efforts)
      reward -= float{0.00035 * kMotorTorque} * effort;
    if (has_crashed_ || x < 0) return {-100, EP2_TERMINATED};
    return {reward, x > kFinish ? uint8_t{EP2_TERMINATED} : uint8_t{0}};
  }

  void Sense() {
    const b2Vec2 place = hull_->GetPosition(),
                 speed = hull_->GetLinearVelocity();
    float* next = observation_.data();
    *next++ = hull_->GetAngle();
    *next++ = 2.0 * hull_->GetAngularVelocity() / kFramesPerSecond;
    *next++ = 0.3 * speed.x * kViewWidth / kFramesPerSecond;
    *next++ = 0.3 * speed.y * kViewHeight / kFramesPerSecond;
    for (int i = 0; i < kJoints; ++i) {
      const bool is_knee = i % 2;
      const float angle = joints_[i]->GetJointAngle();
      *next++ = is_knee ? angle + 1.0 : angle;
      *next++ = joints_[i]->GetJointSpeed() / kJointSpeeds[i];
      if (is_knee) *next++ = is_grounded_[i / 2];
    }
    for (Point reach : kRayReach) {
      NearestGround nearest;
      scene_.world().RayCast(&nearest, place,
                             Point{place.x + reach.x, place.y + reach.y});
      *next++ = nearest.fraction;
    }
  }

  const Config& config_;
  b2RevoluteJoint* joints_[kJoints] = {};
};

const Register<Objects<BipedalWalker>> normal({.id = "BipedalWalker-v3",
                                               .max_episode_steps = 1600,
                                               .reward_threshold = 300,
                                               .render_fps = kFramesPerSecond},
                                              /*hardcore=*/false);
const Register<Objects<BipedalWalker>> hardcore(
    {.id = "BipedalWalkerHardcore-v3",
     .max_episode_steps = 2000,
     .reward_threshold = 300,
     .render_fps = kFramesPerSecond},
    /*hardcore=*/true);

}  // namespace
}  // namespace ep2::box2d
