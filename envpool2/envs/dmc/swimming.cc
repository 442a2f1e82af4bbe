// Bodies in a fluid: fish and swimmer.
#include <algorithm>

#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

class FishUpright : public Rules {
 public:
  explicit FishUpright(Setup setup, bool shows_target = false) : Rules(setup) {
    if (!shows_target) setup.model.geom_rgba[4 * Geom("target") + 3] = 0;
  }

  void Start(Episode episode) const override {
    episode.random.Direction(episode.data.qpos + root_ + 3, 4);
    for (int joint : joints_) {
      episode.data.qpos[joint] = episode.random.Uniform(-0.2, 0.2);
    }
  }

  void Observe(const mjData& data, View& view) const override {
    view.Vector("joint_angles").Pick(data.qpos, joints_);
    view.Scalar("upright", Upright(data));
    ObserveTarget(data, view);
    view.Vector("velocity").Add(data.qvel, model_.nv);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    return Tolerance{1, 1, 1}(Upright(data));
  }

  ArrayNames Reads() const override { return {"xmat"}; }

 protected:
  virtual void ObserveTarget(const mjData&, View&) const {}
  double Upright(const mjData& data) const {
    return data.xmat[9 * torso_ + kZZ];
  }

 private:
  const int root_ = Position("root"), torso_ = Body("torso");
  const Indices joints_ =
      Positions({"tail1", "tail_twist", "tail2", "finright_roll",
                 "finright_pitch", "finleft_roll", "finleft_pitch"});
};

// The scene is the target's place.
class FishSwim : public FishUpright {
 public:
  explicit FishSwim(Setup setup) : FishUpright(setup, /*shows_target=*/true) {}

  void Start(Episode episode) const override {
    FishUpright::Start(episode);
    episode.scene[kX] = episode.random.Uniform(-0.4, 0.4);
    episode.scene[kY] = episode.random.Uniform(-0.4, 0.4);
    episode.scene[kZ] = episode.random.Uniform(0.1, 0.3);
  }

  int SceneSize() const override { return 3; }

  void Arrange(const double* scene, EnvModel& model) const override {
    std::copy_n(scene, 3, model.Edit(&mjModel::geom_pos) + 3 * target_);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const double radii = GeomSize(mouth_) + GeomSize(target_);
    const double near = Tolerance{0, radii, 2 * radii}(
        mju_dist3(data.geom_xpos + 3 * mouth_, data.geom_xpos + 3 * target_));
    return (7 * near + (Upright(data) + 1) / 2) / 8;
  }

  ArrayNames Reads() const override {
    return {"xmat", "geom_xpos", "geom_xmat"};
  }

  ArrayNames Arranges() const override { return {"geom_pos"}; }

 private:
  void ObserveTarget(const mjData& data, View& view) const override {
    AddOffset(view.Vector("target"), data.geom_xmat + 9 * mouth_,
              data.geom_xpos + 3 * mouth_, data.geom_xpos + 3 * target_);
  }

  const int mouth_ = Geom("mouth"), target_ = Geom("target");
};

// The scene is the target's x and y.
class Swimmer : public Rules {
 public:
  using Rules::Rules;

  void Start(Episode episode) const override {
    Scramble(episode);
    const double reach = episode.random.Random() < 0.2 ? 0.3 : 2;
    episode.scene[kX] = episode.random.Uniform(-reach, reach);
    episode.scene[kY] = episode.random.Uniform(-reach, reach);
  }

  int SceneSize() const override { return 2; }

  void Arrange(const double* scene, EnvModel& model) const override {
    std::copy_n(scene, 2, model.Edit(&mjModel::geom_pos) + 3 * target_);
    std::copy_n(scene, 2, model.Edit(&mjModel::light_pos) + 3 * lamp_);
  }

  void Observe(const mjData& data, View& view) const override {
    view.Vector("joints").Add(data.qpos + 3, model_.nq - 3);
    AddOffset(view.Vector("to_target"), data.xmat + 9 * head_,
              data.geom_xpos + 3 * nose_, data.geom_xpos + 3 * target_, 2);
    // The last sensors are a velocimeter and a gyro for each link.
    view.Vector("body_velocities");
    for (int link = head_velocity_; link < model_.nsensordata; link += 6) {
      view.Add(data.sensordata + link, 2).Add(data.sensordata[link + 3 + kZ]);
    }
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const double radius = GeomSize(target_);
    return Tolerance{0, radius, 5 * radius, Falloff::kLongTail}(PlanarDistance(
        data.geom_xpos + 3 * nose_, data.geom_xpos + 3 * target_));
  }

  ArrayNames Reads() const override {
    return {"xmat", "geom_xpos", "sensordata"};
  }

  ArrayNames Arranges() const override { return {"geom_pos"}; }

 private:
  const int head_ = Body("head"), head_velocity_ = Reading("head_vel");
  const int nose_ = Geom("nose"), target_ = Geom("target");
  const int lamp_ = physics::IdOf(model_, mjOBJ_LIGHT, "target_light");
};

const RegisterTasks fish({
    .domain = "fish",
    .time_limit = 40,
    .control_timestep = 0.04,
    .tasks = {{"upright", Make<FishUpright>()}, {"swim", Make<FishSwim>()}},
});

const RegisterTasks swimmer({
    .domain = "swimmer",
    .time_limit = 30,
    .control_timestep = 0.03,
    .tasks = {{"swimmer6", Make<Swimmer>()}, {"swimmer15", Make<Swimmer>()}},
});

}  // namespace
}  // namespace ep2::dmc
