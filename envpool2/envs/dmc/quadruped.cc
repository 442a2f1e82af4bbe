// A four-legged robot that walks, escapes from a bowl, and fetches a ball.
#include <algorithm>
#include <cmath>

#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"
#include "envpool2/envs/dmc/terrain.h"

namespace ep2::dmc {
namespace {

constexpr double kZero[3] = {};

class Quadruped : public Rules {
 public:
  using Rules::Rules;

  void Start(Episode episode) const override {
    episode.random.Direction(episode.data.qpos + root_ + 3, 4);
    LiftClear(episode);
  }

  void Observe(const mjData& data, View& view) const override {
    view.Vector("egocentric_state").Pick(data.qpos, angles_);
    view.Pick(data.qvel, angular_velocities_).Add(data.act, model_.na);
    view.Vector("torso_velocity").Add(data.sensordata + velocimeter_, 3);
    view.Scalar("torso_upright", Frame(data)[kZZ]);
    view.Vector("imu").Pick(data.sensordata, imu_);
    view.Vector("force_torque").Pick(data.sensordata, loads_, [](double x) {
      return std::asinh(x);
    });
  }

  bool SensesForces() const override { return true; }

 protected:
  // From the ground, a centimetre at a time.
  void LiftClear(Episode episode) const {
    double height = 0;
    RetryUntilClear(episode.simulation, [&] {
      episode.data.qpos[root_ + kZ] = height;
      height += 0.01;
    });
  }

  Indices ReadingsOfType(mjtSensor one, mjtSensor other) const {
    Indices places;
    for (int sensor = 0; sensor < model_.nsensor; ++sensor) {
      const int type = model_.sensor_type[sensor];
      if (type != one && type != other) continue;
      for (int i = 0; i < model_.sensor_dim[sensor]; ++i) {
        places.push_back(model_.sensor_adr[sensor] + i);
      }
    }
    return places;
  }

  const double* Frame(const mjData& data) const {
    return data.xmat + 9 * torso_;
  }

  void AddFromTorso(View& view, const mjData& data, const double* place) const {
    AddOffset(view, Frame(data), data.xpos + 3 * torso_, place);
  }

  double Upright(const mjData& data, double allowed_degrees = 0) const {
    const double cosine = CosineOfDegrees(allowed_degrees);
    return Ramp(cosine, 1 + cosine)(Frame(data)[kZZ]);
  }

  const int root_ = Position("root"), workspace_ = Site("workspace");
  const int velocimeter_ = Reading("velocimeter");

 private:
  const int torso_ = Body("torso");
  const Indices angles_ = Positions(Hinges());
  const Indices angular_velocities_ = Velocities(Hinges());
  const Indices imu_ = ReadingsOfType(mjSENS_GYRO, mjSENS_ACCELEROMETER);
  const Indices loads_ = ReadingsOfType(mjSENS_FORCE, mjSENS_TORQUE);
};

class Move : public Quadruped {
 public:
  Move(Setup setup, double speed) : Quadruped(setup), speed_(speed) {}

  double Reward(const mjModel&, const mjData& data) const override {
    return Upright(data) *
           Ramp(speed_, speed_, 0.5)(data.sensordata[velocimeter_]);
  }

  ArrayNames Reads() const override { return {"xmat", "sensordata"}; }

  // Those of the torso, an ellipsoid, and its cylinders with the legs.
  bool DefersCollisions() const override { return true; }

 private:
  const double speed_;
};

// The scene is the bumps of the terrain, one every two metres.
class Escape : public Quadruped {
 public:
  using Quadruped::Quadruped;

  void Start(Episode episode) const override {
    std::generate_n(episode.scene, SceneSize(),
                    [&] { return episode.random.Uniform(0.15, 1); });
    Arrange(episode.scene, episode.simulation.model());
    Quadruped::Start(episode);
  }

  int SceneSize() const override { return bumps_per_side_ * bumps_per_side_; }

  void Arrange(const double* scene, EnvModel& model) const override {
    terrain_.Shape(scene, model.Edit(&mjModel::hfield_data));
  }

  void Observe(const mjData& data, View& view) const override {
    Quadruped::Observe(data, view);
    AddFromTorso(view.Vector("origin"), data, kZero);
    view.Vector("rangefinder").Pick(data.sensordata, ranges_, [](double range) {
      return range == -1 ? 1 : std::tanh(range);  // -1: the ray met nothing
    });
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const double distance = Norm(data.site_xpos + 3 * workspace_, 3);
    return Upright(data, 20) * Ramp(radius_, radius_)(distance);
  }

 private:
  const double radius_ = model_.hfield_size[0];
  const int bumps_per_side_ = static_cast<int>(radius_);
  const Terrain terrain_{bumps_per_side_,
                         static_cast<int>(*model_.hfield_nrow)};
  const Indices ranges_ =
      ReadingsOfType(mjSENS_RANGEFINDER, mjSENS_RANGEFINDER);
};

class Fetch : public Quadruped {
 public:
  using Quadruped::Quadruped;

  void Start(Episode episode) const override {
    LegacyRandom& random = episode.random;
    const double reach = 0.9 * floor_size_;
    const auto scatter = [&](double* place) {
      std::generate_n(place, 2, [&] { return random.Uniform(-reach, reach); });
    };
    SetHeading(episode.data.qpos + root_ + 3, random.Uniform(0, 2 * mjPI));
    scatter(episode.data.qpos + root_);
    LiftClear(episode);
    scatter(episode.data.qpos + ball_position_);
    episode.data.qpos[ball_position_ + kZ] = 2;
    std::generate_n(episode.data.qvel + ball_velocity_, 2,
                    [&] { return 5 * random.Normal(); });
  }

  void Observe(const mjData& data, View& view) const override {
    Quadruped::Observe(data, view);
    const double* ball_velocity = data.qvel + ball_velocity_;
    AddFromTorso(view.Vector("ball_state"), data, data.xpos + 3 * ball_);
    AddOffset(view, Frame(data), data.qvel + root_velocity_, ball_velocity);
    AddOffset(view, Frame(data), kZero, ball_velocity + 3);
    AddFromTorso(view.Vector("target_position"), data,
                 data.site_xpos + 3 * target_);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const auto ball_is_near = [&](int site, double radius) {
      const double margin = floor_size_ * std::sqrt(2.0);
      return Tolerance{0, radius, margin, Falloff::kLinear, 0}(
          PlanarDistance(data.site_xpos + 3 * site, data.xpos + 3 * ball_));
    };
    return Upright(data) *
           ball_is_near(workspace_, SiteSize(workspace_) + ball_radius_) *
           (1 + ball_is_near(target_, SiteSize(target_))) / 2;
  }

 private:
  const int ball_ = Body("ball"), target_ = Site("target");
  const int ball_position_ = Position("ball_root");
  const int ball_velocity_ = Velocity("ball_root");
  const int root_velocity_ = Velocity("root");
  const double floor_size_ = GeomSize(Geom("floor"));
  const double ball_radius_ = GeomSize(Geom("ball"));
};

const RegisterTasks quadruped({
    .domain = "quadruped",
    .time_limit = 20,
    .control_timestep = 0.02,
    .tasks = {{"walk", Make<Move>(/*speed=*/0.5)},
              {"run", Make<Move>(/*speed=*/5)},
              {"escape", Make<Escape>()},
              {"fetch", Make<Fetch>()}},
});

}  // namespace
}  // namespace ep2::dmc
