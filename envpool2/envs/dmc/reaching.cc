// Two motors and a target in a plane: finger, point_mass and reacher.
#include <algorithm>
#include <array>
#include <cmath>

#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

class Finger : public Rules {
 public:
  using Rules::Rules;

  void Observe(const mjData& data, View& view) const override {
    view.Vector("position").Pick(data.sensordata, angles_);
    view.Add(FromSpinner(data, tip_).data(), 2);
    view.Vector("velocity").Pick(data.sensordata, velocities_);
    view.Vector("touch").Pick(data.sensordata, touch_, Log1p);
  }

  bool SensesForces() const override { return true; }

  ArrayNames Reads() const override { return {"sensordata"}; }

  // Those of two decorative cylinders, which are out of reach or buried.
  bool DefersCollisions() const override { return true; }

 protected:
  std::array<double, 2> FromSpinner(const mjData& data, int reading) const {
    const double *place = data.sensordata + reading,
                 *spinner = data.sensordata + spinner_;
    return {place[kX] - spinner[kX], place[kZ] - spinner[kZ]};
  }

  const int tip_ = Reading("tip");

 private:
  const int spinner_ = Reading("spinner");
  const Indices angles_ = Readings({"proximal", "distal"});
  const Indices velocities_ =
      Readings({"proximal_velocity", "distal_velocity", "hinge_velocity"});
  const Indices touch_ = Readings({"touchtop", "touchbottom"});
};

class FingerSpin : public Finger {
 public:
  explicit FingerSpin(Setup setup) : Finger(setup) {
    setup.model.dof_damping[Velocity("hinge")] = 0.03;
    for (const char* hidden : {"target", "tip"}) {
      setup.model.site_rgba[4 * Site(hidden) + 3] = 0;
    }
  }

  void Start(Episode episode) const override { ScrambleUntilClear(episode); }

  double Reward(const mjModel&, const mjData& data) const override {
    return data.sensordata[spin_] <= -15;
  }

 private:
  const int spin_ = Reading("hinge_velocity");
};

// The scene is the target's x and z.
class FingerTurn : public Finger {
 public:
  FingerTurn(Setup setup, double radius) : Finger(setup), radius_(radius) {
    setup.model.site_size[3 * target_site_] = radius;
  }

  void Start(Episode episode) const override {
    episode.simulation.Settle();
    const double* hinge = episode.data.xanchor + 3 * hinge_;
    const double* cap = model_.geom_size + 3 * cap_;
    const double reach = cap[0] + cap[1] + cap[2];
    const double angle = episode.random.Uniform(-mjPI, mjPI);
    episode.scene[0] = hinge[kX] + reach * std::sin(angle);
    episode.scene[1] = hinge[kZ] + reach * std::cos(angle);
    ScrambleUntilClear(episode);
  }

  int SceneSize() const override { return 2; }

  void Arrange(const double* scene, EnvModel& model) const override {
    double* place = model.Edit(&mjModel::site_pos) + 3 * target_site_;
    place[kX] = scene[0];
    place[kZ] = scene[1];
  }

  void Observe(const mjData& data, View& view) const override {
    Finger::Observe(data, view);
    view.Vector("target_position").Add(FromSpinner(data, target_).data(), 2);
    view.Scalar("dist_to_target", Gap(data));
  }

  double Reward(const mjModel&, const mjData& data) const override {
    return Gap(data) <= 0;
  }

  ArrayNames Arranges() const override { return {"site_pos"}; }

 private:
  double Gap(const mjData& data) const {
    const auto target = FromSpinner(data, target_),
               tip = FromSpinner(data, tip_);
    return PlanarDistance(target.data(), tip.data()) - radius_;
  }

  const double radius_;
  const int hinge_ = Joint("hinge"), cap_ = Geom("cap1");
  const int target_site_ = Site("target"), target_ = Reading("target");
};

class PointMass : public Rules {
 public:
  using Rules::Rules;

  void Start(Episode episode) const override { Scramble(episode); }

  void Observe(const mjData& data, View& view) const override {
    ObserveState(data, view);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const double distance =
        mju_dist3(data.geom_xpos + 3 * target_, data.geom_xpos + 3 * mass_);
    const double radius = GeomSize(target_);
    return Tolerance{0, radius, radius}(distance)*Thrift(data);
  }

  ArrayNames Reads() const override { return {"geom_xpos"}; }

 private:
  const int target_ = Geom("target"), mass_ = Geom("pointmass");
};

// The scene is the direction in which each motor pushes.
class SkewedPointMass : public PointMass {
 public:
  using PointMass::PointMass;

  void Start(Episode episode) const override {
    Scramble(episode);
    double *first = episode.scene, *second = episode.scene + 2;
    episode.random.Direction(first, 2);
    do {
      episode.random.Direction(second, 2);
    } while (std::abs(mju_dot(first, second, 2)) > 0.9);
  }

  int SceneSize() const override { return 4; }

  void Arrange(const double* scene, EnvModel& model) const override {
    std::copy_n(scene, SceneSize(), model.Edit(&mjModel::wrap_prm));
  }

  ArrayNames Arranges() const override { return {"wrap_prm"}; }
};

// The scene is the target's x and y.
class Reacher : public Rules {
 public:
  Reacher(Setup setup, double radius) : Rules(setup), radius_(radius) {
    setup.model.geom_size[3 * target_] = radius;
  }

  void Start(Episode episode) const override {
    Scramble(episode);
    const double angle = episode.random.Uniform(0, 2 * mjPI);
    const double distance = episode.random.Uniform(0.05, 0.2);
    episode.scene[kX] = distance * std::sin(angle);
    episode.scene[kY] = distance * std::cos(angle);
  }

  int SceneSize() const override { return 2; }

  void Arrange(const double* scene, EnvModel& model) const override {
    std::copy_n(scene, 2, model.Edit(&mjModel::geom_pos) + 3 * target_);
  }

  void Observe(const mjData& data, View& view) const override {
    double offset[3];
    mju_sub3(offset, data.geom_xpos + 3 * target_,
             data.geom_xpos + 3 * finger_);
    view.Vector("position").Add(data.qpos, model_.nq);
    view.Vector("to_target").Add(offset, 2);
    view.Vector("velocity").Add(data.qvel, model_.nv);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    return PlanarDistance(data.geom_xpos + 3 * target_,
                          data.geom_xpos + 3 * finger_) <=
           radius_ + GeomSize(finger_);
  }

  ArrayNames Reads() const override { return {"geom_xpos"}; }

  ArrayNames Arranges() const override { return {"geom_pos"}; }

 private:
  const double radius_;
  const int target_ = Geom("target"), finger_ = Geom("finger");
};

const RegisterTasks finger({
    .domain = "finger",
    .time_limit = 20,
    .control_timestep = 0.02,
    .tasks = {{"spin", Make<FingerSpin>()},
              {"turn_easy", Make<FingerTurn>(/*radius=*/0.07)},
              {"turn_hard", Make<FingerTurn>(/*radius=*/0.03)}},
});

const RegisterTasks point_mass({
    .domain = "point_mass",
    .time_limit = 20,
    .tasks = {{"easy", Make<PointMass>()}, {"hard", Make<SkewedPointMass>()}},
});

const RegisterTasks reacher({
    .domain = "reacher",
    .time_limit = 20,
    .tasks = {{"easy", Make<Reacher>(/*radius=*/0.05)},
              {"hard", Make<Reacher>(/*radius=*/0.015)}},
});

}  // namespace
}  // namespace ep2::dmc
