// A lander with three engines, which must come to rest on a pad.
#include <cmath>
#include <stdexcept>
#include <string>

#include "envpool2/envs/box2d/legged.h"
#include "envpool2/family.h"

namespace ep2::box2d {
namespace {

constexpr int kPeaks = 11;
constexpr double kPadHeight = kViewHeight / 4;
constexpr double kLegsAway = 20 / kPixelsPerMetre;
constexpr double kLegsDown = 18 / kPixelsPerMetre;
constexpr double kMainThrust = 13, kSideThrust = 0.6;
// Every part against every piece of ground.
constexpr SceneLimits kLimits = {.fixtures = kPeaks + 3,
                                 .moving_fixtures = 3,
                                 .moving_bodies = 3,
                                 .contacts = 3 * kPeaks,
                                 .contact_points = 6 * kPeaks};

double BoundedOption(Spec& spec, const char* name, double value, int above,
                     int below) {
  value = spec.RealOption(name, value);
  if (value > above && value < below) return value;
  throw std::invalid_argument(
      std::string(name) + " must be between " + std::to_string(above) +
      " and " + std::to_string(below) + ", got " + std::to_string(value));
}

// Irregular, and between -1 and 1.
double Gust(int64_t time) {
  return std::tanh(std::sin(0.02 * time) + std::sin(kPi * 0.01 * time));
}

struct Throttles {
  double main = 0;
  double side = 0;  // its sign picks the engine
};

class LunarLander : public Legged<8> {
 public:
  struct Config {
    Config(Spec& spec, bool continuous_by_default)
        : continuous(spec.BoolOption("continuous", continuous_by_default)),
          gravity(BoundedOption(spec, "gravity", -10, -12, 0)),
          windy(spec.BoolOption("enable_wind", false)),
          wind(BoundedOption(spec, "wind_power", 15, -kGale, kGale)),
          turbulence(
              BoundedOption(spec, "turbulence_power", 1.5, -kGale, kGale)) {
      Declare(spec, kLimits);
      spec.Observation(Box(EP2_FLOAT32, {8},
                           {-2.5, -2.5, -10, -10, -2 * kPi, -10, 0, 0},
                           {2.5, 2.5, 10, 10, 2 * kPi, 10, 1, 1}));
      spec.Action(continuous ? SymmetricBox({1, 1}) : Discrete(4));
    }

    static constexpr int kGale = 1'000'000;
    bool continuous;
    double gravity;
    bool windy;
    double wind, turbulence;
  };

  explicit LunarLander(const Config& config)
      : Legged(config.gravity, kLimits), config_(config) {}

  void Reset(const Start& start) {
    if (start.seed) Reseed(*start.seed);
    scene_.Renew();
    BuildLevel();
    Step({});
  }

  Outcome Advance(const Row& action) {
    if (!config_.continuous) {
      constexpr Throttles kChoices[] = {{0, 0}, {0, -1}, {1, 0}, {0, 1}};
      return Step(kChoices[*action.Field<int32_t>(0)]);
    }
    const double main = std::min(action.Field<float>(0)[0], 1.0f);
    const double side = std::clamp(action.Field<float>(0)[1], -1.0f, 1.0f);
    return Step(
        {main > 0 ? (main + 1) * 0.5 : 0, std::abs(side) > 0.5 ? side : 0});
  }

 private:
  void Build() override {
    AddMoon();
    const Point start = {kViewWidth / 2, kViewHeight};
    AddHull(start,
            {{-14, 17}, {-17, 0}, {-17, -10}, {17, -10}, {17, 0}, {14, 17}});
    hull_->ApplyForceToCenter(
        Point{generator_.Uniform(-1000, 1000), generator_.Uniform(-1000, 1000)},
        true);
    for (int64_t& time : wind_times_) {
      time = config_.windy ? generator_.Integers(-9999, 9999) : 0;
    }
    for (int i : {0, 1}) {
      const int side = 2 * i - 1;
      feet_[i] =
          scene_.AddMoving({start.x - side * kLegsAway, start.y}, side * 0.05);
      scene_.AddFixture(
          feet_[i], Rectangle(2 / kPixelsPerMetre, 8 / kPixelsPerMetre), kLeg);
      const double low = side < 0 ? 0.4 : -0.9;
      scene_.AddHinge(hull_, feet_[i],
                      {.on_parent = {0, 0},
                       .on_child = {side * kLegsAway, kLegsDown},
                       .low_angle = low,
                       .high_angle = low + 0.5,
                       .motor_speed = 0.3 * side,
                       .motor_torque = 40});
    }
  }

  void AddMoon() {
    double heights[kPeaks + 1];
    for (double& each : heights) each = generator_.Uniform(0, kViewHeight / 2);
    std::fill_n(heights + kPeaks / 2 - 2, 5, kPadHeight);
    const auto peak = [&](int i) -> Point {
      const double before = heights[i > 0 ? i - 1 : kPeaks];
      return {kViewWidth / (kPeaks - 1) * i,
              0.33 * (before + heights[i] + heights[i + 1])};
    };
    b2Body* moon = scene_.AddGround();
    scene_.AddFixture(moon, Edge({0, 0}, {kViewWidth, 0}), {});
    for (int i = 0; i + 1 < kPeaks; ++i) {
      scene_.AddFixture(moon, Edge(peak(i), peak(i + 1)), {.friction = 0.1});
    }
  }

  void Fire(Throttles throttles) {
    const double angle = hull_->GetAngle();
    const double sin = std::sin(angle), cos = std::cos(angle);
    const double x = hull_->GetPosition().x, y = hull_->GetPosition().y;
    const double along = generator_.Uniform(-1, 1) / kPixelsPerMetre;
    const double across = generator_.Uniform(-1, 1) / kPixelsPerMetre;
    const auto offset = [&](double down, double sideways) -> Point {
      return {sin * down - cos * sideways, -cos * down - sin * sideways};
    };
    const auto push = [&](Point jet, double thrust, double throttle, Point at) {
      hull_->ApplyLinearImpulse(
          Point{-jet.x * thrust * throttle, -jet.y * thrust * throttle}, at,
          true);
    };
    if (throttles.main != 0) {
      const Point jet = offset(4 / kPixelsPerMetre + 2 * along, across);
      push(jet, kMainThrust, throttles.main, {x + jet.x, y + jet.y});
    }
    if (throttles.side != 0) {
      const Point jet = offset(
          along, 3 * across + Sign(throttles.side) * 12 / kPixelsPerMetre);
      push(jet, kSideThrust, std::abs(throttles.side),
           {x + jet.x - sin * 17 / kPixelsPerMetre,
            y + jet.y + cos * 14 / kPixelsPerMetre});
    }
  }

  Outcome Step(Throttles throttles) {
    if (config_.windy && !is_grounded_[0] && !is_grounded_[1]) {
      hull_->ApplyForceToCenter(Point{Gust(wind_times_[0]++) * config_.wind, 0},
                                true);
      hull_->ApplyTorque(Gust(wind_times_[1]++) * config_.turbulence, true);
    }
    Fire(throttles);
    scene_.Step();

    const b2Vec2 place = hull_->GetPosition(),
                 speed = hull_->GetLinearVelocity();
    const double state[] = {
        (place.x - kViewWidth / 2) / (kViewWidth / 2),
        (place.y - (kPadHeight + kLegsDown)) / (kViewHeight / 2),
        speed.x * (kViewWidth / 2) / kFramesPerSecond,
        speed.y * (kViewHeight / 2) / kFramesPerSecond,
        hull_->GetAngle(),
        20.0 * hull_->GetAngularVelocity() / kFramesPerSecond,
        1.0 * is_grounded_[0],
        1.0 * is_grounded_[1]};
    std::copy_n(state, observation_.size(), observation_.begin());

    const auto& [x, y, x_speed, y_speed, angle, spin, left, right] = state;
    const double gain =
        Gain(-100 * std::sqrt(x * x + y * y) -
             100 * std::sqrt(x_speed * x_speed + y_speed * y_speed) -
             100 * std::abs(angle) + 10 * left + 10 * right);
    if (!hull_->IsAwake()) return {100, EP2_TERMINATED};
    if (has_crashed_ || std::abs(x) >= 1) return {-100, EP2_TERMINATED};
    return {gain - throttles.main * 0.3 - std::abs(throttles.side) * 0.03};
  }

  void SnapshotOwn(Archive& archive) override {
    Legged::SnapshotOwn(archive);
    for (int64_t& time : wind_times_) {
      archive.Bounded(time, INT64_MIN, INT64_MAX / 2 - 1);
    }
  }

  const Config& config_;
  int64_t wind_times_[2] = {};  // of the force, and of the torque
};

const Register<Objects<LunarLander>> discrete({.id = "LunarLander-v3",
                                               .max_episode_steps = 1000,
                                               .reward_threshold = 200,
                                               .render_fps = kFramesPerSecond},
                                              /*continuous=*/false);
const Register<Objects<LunarLander>> continuous(
    {.id = "LunarLanderContinuous-v3",
     .max_episode_steps = 1000,
     .reward_threshold = 200,
     .render_fps = kFramesPerSecond},
    /*continuous=*/true);

}  // namespace
}  // namespace ep2::box2d
