// Legs in a vertical plane: cheetah, hopper and walker.
#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

class PlanarBody : public Rules {
 public:
  using Rules::Rules;

  void Start(Episode episode) const override { Scramble(episode); }

  // Without the position along the ground.
  void Observe(const mjData& data, View& view) const override {
    view.Vector("position").Add(data.qpos + 1, model_.nq - 1);
    view.Vector("velocity").Add(data.qvel, model_.nv);
  }

 protected:
  double Speed(const mjData& data) const { return data.sensordata[speed_]; }

  const int torso_ = Body("torso");

 private:
  const int speed_ = Reading("torso_subtreelinvel");
};

class Cheetah : public PlanarBody {
 public:
  using PlanarBody::PlanarBody;

  // As in the reference, the first substep of the fall uses the forces of the
  // default pose, not of the drawn one.
  void Start(Episode episode) const override {
    episode.simulation.Settle();
    for (int joint = 0; joint < model_.njnt; ++joint) {
      if (!model_.jnt_limited[joint]) continue;
      episode.data.qpos[joint] = DrawJoint(joint, episode.random);
    }
    episode.simulation.Step(1, false);
  }

  int SettlingSteps() const override { return 199; }

  double Reward(const mjModel&, const mjData& data) const override {
    return Ramp(10, 10)(Speed(data));
  }

  ArrayNames Reads() const override { return {"sensordata"}; }
};

class Hopper : public PlanarBody {
 public:
  Hopper(Setup setup, double speed) : PlanarBody(setup), speed_(speed) {}

  void Observe(const mjData& data, View& view) const override {
    PlanarBody::Observe(data, view);
    view.Vector("touch").Pick(data.sensordata, touch_, Log1p);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const double standing = Tolerance{
        0.6, 2}(data.xipos[3 * torso_ + kZ] - data.xipos[3 * foot_ + kZ]);
    if (speed_ == 0) return standing * Thrift(data);
    return standing * Ramp(speed_, speed_ / 2, 0.5)(Speed(data));
  }

  bool SensesForces() const override { return true; }

  ArrayNames Reads() const override { return {"xipos", "sensordata"}; }

 private:
  const double speed_;
  const int foot_ = Body("foot");
  const Indices touch_ = Readings({"touch_toe", "touch_heel"});
};

class Walker : public PlanarBody {
 public:
  Walker(Setup setup, double speed) : PlanarBody(setup), speed_(speed) {}

  void Observe(const mjData& data, View& view) const override {
    view.Vector("orientations");
    for (int body = 1; body < model_.nbody; ++body) {
      view.Add(data.xmat[9 * body + kXX]).Add(data.xmat[9 * body + kXZ]);
    }
    view.Scalar("height", data.xpos[3 * torso_ + kZ]);
    view.Vector("velocity").Add(data.qvel, model_.nv);
  }

  double Reward(const mjModel&, const mjData& data) const override {
    const double tall =
        Tolerance{1.2, kInfinity, 0.6}(data.xpos[3 * torso_ + kZ]);
    const double upright = (1 + data.xmat[9 * torso_ + kZZ]) / 2;
    const double standing = (3 * tall + upright) / 4;
    if (speed_ == 0) return standing;
    return standing * (5 * Ramp(speed_, speed_ / 2, 0.5)(Speed(data)) + 1) / 6;
  }

  ArrayNames Reads() const override { return {"xpos", "xmat", "sensordata"}; }

 private:
  const double speed_;
};

const RegisterTasks cheetah({
    .domain = "cheetah",
    .time_limit = 10,
    .tasks = {{"run", Make<Cheetah>()}},
});

const RegisterTasks hopper({
    .domain = "hopper",
    .time_limit = 20,
    .control_timestep = 0.02,
    .tasks = {{"stand", Make<Hopper>(/*speed=*/0)},
              {"hop", Make<Hopper>(/*speed=*/2)}},
});

const RegisterTasks walker({
    .domain = "walker",
    .time_limit = 25,
    .control_timestep = 0.025,
    .tasks = {{"stand", Make<Walker>(/*speed=*/0)},
              {"walk", Make<Walker>(/*speed=*/1)},
              {"run", Make<Walker>(/*speed=*/8)}},
});

}  // namespace
}  // namespace ep2::dmc
