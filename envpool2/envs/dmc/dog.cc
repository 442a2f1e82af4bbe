// A dog that stands, moves at three gaits, and fetches a ball.
#include <algorithm>
#include <array>
#include <cmath>

#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {
namespace {

class Stand : public Rules {
 public:
  explicit Stand(Setup setup) : Rules(setup) {
    EnvModel model(model_);
    const physics::Data scratch = physics::MakeData(model_);
    Simulation at_rest(model, *scratch);
    at_rest.Settle();
    standing_heights_ = Heights(at_rest.data());
    for (double& height : standing_heights_) height *= 0.9;
  }

  void Start(Episode episode) const override {
    LegacyRandom& random = episode.random;
    SetHeading(episode.data.qpos + root_ + 3, random.Uniform(0, 2 * mjPI));
    for (int dof : {0, 1, 5}) episode.data.qvel[dof] = 2 * random.Normal();
    for (int i = 0; i < model_.na; ++i) {
      const double* range = model_.actuator_ctrlrange + 2 * i;
      episode.data.act[i] = random.Uniform(range[0], range[1]);
    }
  }

  void Observe(const mjData& data, View& view) const override {
    view.Vector("joint_angles").Pick(data.qpos, angles_);
    // The reference's spelling.
    view.Vector("joint_velocites").Pick(data.qvel, angular_velocities_);
    view.Vector("torso_pelvis_height").Add(Heights(data).data(), 2);
    view.Vector("z_projection");
    for (int body : {skull_, torso_, pelvis_}) {
      view.Add(data.xmat + 9 * body + kZX, 3);
    }
    view.Vector("torso_com_velocity").Add(OwnVelocity(data).data(), 3);
    view.Vector("inertial_sensors").Pick(data.sensordata, inertial_);
    view.Vector("foot_forces").Pick(data.sensordata, foot_forces_);
    view.Vector("touch_sensors").Pick(data.sensordata, touch_);
    view.Vector("actuator_state").Add(data.act, model_.na);
  }

  double Reward(const mjModel& model, const mjData& data) const override {
    double pressure = 0;
    for (int reading : touch_) pressure += data.sensordata[reading];
    const double weight =
        -model.opt.gravity[kZ] * model.body_subtreemass[torso_];
    double reward = Ramp(weight, weight, 0.9)(pressure);
    for (int i = 0; i < 2; ++i) {
      const double goal = standing_heights_[i];
      reward *= Tolerance{goal, kInfinity, goal}(Heights(data)[i]);
    }
    const double cosine = CosineOfDegrees(30);
    for (int body : {skull_, torso_, pelvis_}) {
      reward *= Ramp(cosine, cosine + 1)(data.xmat[9 * body + kZZ]);
    }
    return reward;
  }

  bool SensesForces() const override { return true; }

 protected:
  // Of the centre of mass, in the torso's frame.
  std::array<double, 3> OwnVelocity(const mjData& data) const {
    std::array<double, 3> velocity;
    mju_mulMatTVec3(velocity.data(), data.xmat + 9 * torso_,
                    data.sensordata + velocity_);
    return velocity;
  }

 private:
  std::array<double, 2> Heights(const mjData& data) const {
    return {data.xpos[3 * torso_ + kZ], data.xpos[3 * pelvis_ + kZ]};
  }

  const int root_ = Position("root"), velocity_ = Reading("torso_linvel");
  const int skull_ = Body("skull"), torso_ = Body("torso"),
            pelvis_ = Body("pelvis");
  const Indices angles_ = Positions(Hinges());
  const Indices angular_velocities_ = Velocities(Hinges());
  const Indices inertial_ = Readings({"accelerometer", "velocimeter", "gyro"});
  const Indices foot_forces_ =
      Readings({"foot_L", "foot_R", "hand_L", "hand_R"});
  const Indices touch_ = Readings({"palm_L", "palm_R", "sole_L", "sole_R"});
  std::array<double, 2> standing_heights_;
};

class Move : public Stand {
 public:
  Move(Setup setup, double speed)
      : Stand(setup), pace_{speed, 2 * speed, speed, Falloff::kLinear, 0} {}

  double Reward(const mjModel& model, const mjData& data) const override {
    return Stand::Reward(model, data) * (4 * pace_(OwnVelocity(data)[kX]) + 1) /
           5;
  }

 private:
  const Tolerance pace_;
};

class Fetch : public Stand {
 public:
  using Stand::Stand;

  // The ball is thrown from near the wall towards the middle.
  void Start(Episode episode) const override {
    Stand::Start(episode);
    LegacyRandom& random = episode.random;
    const double azimuth = random.Uniform(0, 2 * mjPI);
    const double outward[2] = {std::sin(azimuth), std::cos(azimuth)};
    // Without gravity to bring it down, it is not thrown up.
    const double gravity =
        std::max(0.0, -episode.simulation.model().get().opt.gravity[kZ]);
    double* place = episode.data.qpos + ball_position_;
    double* velocity = episode.data.qvel + ball_velocity_;
    place[kZ] = 0.05;
    velocity[kZ] = std::sqrt(2 * gravity * random.Uniform(0, 3));
    const double speed = random.Uniform(0, 5);
    for (int axis : {kX, kY}) {
      place[axis] = 0.75 * floor_size_ * outward[axis];
      velocity[axis] = speed * (-outward[axis] + 0.05 * random.Normal());
    }
  }

  void Observe(const mjData& data, View& view) const override {
    Stand::Observe(data, view);
    const double* frame = data.site_xmat + 9 * head_;
    const double* head = data.site_xpos + 3 * head_;
    double head_motion[6], ball_motion[6];  // angular, then linear
    mj_objectVelocity(&model_, &data, mjOBJ_SITE, head_, head_motion, 0);
    mj_objectVelocity(&model_, &data, mjOBJ_GEOM, ball_, ball_motion, 0);
    AddOffset(view.Vector("ball_state"), frame, head,
              data.geom_xpos + 3 * ball_);
    AddOffset(view, frame, head_motion + 3, ball_motion + 3);
    AddOffset(view.Vector("target_position"), frame, head,
              data.geom_xpos + 3 * target_);
  }

  double Reward(const mjModel& model, const mjData& data) const override {
    const double* ball = data.geom_xpos + 3 * ball_;
    const double to_mouth =
        (mju_dist3(ball, data.site_xpos + 3 * upper_bite_) +
         mju_dist3(ball, data.site_xpos + 3 * lower_bite_)) /
        2;
    const double to_target = mju_dist3(ball, data.geom_xpos + 3 * target_);
    const double radius = GeomSize(target_);
    const Tolerance bitten{0, SiteSize(upper_bite_), 2, Falloff::kReciprocal};
    const Tolerance brought{0, radius, floor_size_, Falloff::kReciprocal};
    const double reach =
        to_target < 2 * radius ? 1 : (6 * bitten(to_mouth) + 1) / 7;
    return Stand::Reward(model, data) * reach * (brought(to_target) + 1) / 2;
  }

 private:
  const int ball_ = Geom("ball"), target_ = Geom("target"),
            head_ = Site("head");
  const int upper_bite_ = Site("upper_bite"), lower_bite_ = Site("lower_bite");
  const int ball_position_ = Position("ball_root");
  const int ball_velocity_ = Velocity("ball_root");
  const double floor_size_ = GeomSize(Geom("floor"));
};

const RegisterTasks dog({
    .domain = "dog",
    .time_limit = 15,
    .control_timestep = 0.015,
    .tasks = {{"stand", Make<Stand>()},
              {"walk", Make<Move>(/*speed=*/1)},
              {"trot", Make<Move>(/*speed=*/3)},
              {"run", Make<Move>(/*speed=*/9)},
              {"fetch", Make<Fetch>()}},
});

}  // namespace
}  // namespace ep2::dmc
