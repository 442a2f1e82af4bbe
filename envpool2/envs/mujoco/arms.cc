// An arm that reaches a target, and one that pushes a cylinder to it. The last
// joints of both models place the loose objects.
#include <cmath>

#include "envpool2/envs/mujoco/registration.h"
#include "envpool2/envs/mujoco/rules.h"
#include "envpool2/sim/mujoco/model.h"

namespace ep2::mujoco {
namespace {

// Where a body's position lies in xpos.
int PlaceOf(const mjModel& model, const char* body) {
  return 3 * physics::IdOf(model, mjOBJ_BODY, body);
}

void ShakeArm(const mjModel& model, mjData& data, Pcg64& generator,
              int object_dofs) {
  for (int i = 0; i < model.nv; ++i) {
    const double velocity = generator.Uniform(-0.005, 0.005);
    if (i < model.nv - object_dofs) data.qvel[i] = velocity;
  }
}

class ReacherRules : public Rules {
 public:
  ReacherRules(Options options, const mjModel& model)
      : v5_(options.v5()),
        distance_weight_(options.SinceV5().Real("reward_dist_weight", 1)),
        control_weight_(options.SinceV5().Real("reward_control_weight", 1)),
        finger_(PlaceOf(model, "fingertip")),
        target_(PlaceOf(model, "target")) {
    RequireAtLeast(2, model.nv, "degrees of freedom");
  }

  void Start(const mjModel& model, mjData& data,
             Pcg64& generator) const override {
    for (int i = 0; i < model.nq; ++i) {
      data.qpos[i] += generator.Uniform(-0.1, 0.1);
    }
    double* goal = data.qpos + model.nq - 2;
    do {
      goal[0] = generator.Uniform(-0.2, 0.2);
      goal[1] = generator.Uniform(-0.2, 0.2);
    } while (mju_norm(goal, 2) >= 0.2);
    ShakeArm(model, data, generator, 2);
  }

  // Version 4 scores the state before the step.
  Span Remember(const mjModel& model, const mjData& data) const override {
    return {data.xpos, v5_ ? 0 : 3 * model.nbody};
  }

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    double offset[3];
    mju_sub3(offset, data.xpos + finger_, data.xpos + target_);
    view.Vector("").Add(data.qpos, 2, [](double x) { return std::cos(x); });
    view.Add(data.qpos, 2, [](double x) { return std::sin(x); });
    view.Add(data.qpos + 2, model.nq - 2).Add(data.qvel, 2);
    view.Add(offset, v5_ ? 2 : 3);
  }

  Outcome Score(const Step& step, View& view) const override {
    const double* xpos = v5_ ? step.data.xpos : step.before;
    const double distance =
        distance_weight_ * mju_dist3(xpos + finger_, xpos + target_);
    const double control = step.ControlCost(control_weight_);
    view.Scalar("reward_dist", -distance);
    view.Scalar("reward_ctrl", -control, step.action_dtype);
    return Result(-distance - control);
  }

  ArrayNames Reads() const override { return {"xpos"}; }

 private:
  const bool v5_;
  const double distance_weight_, control_weight_;
  const int finger_, target_;
};

class PusherRules : public Rules {
 public:
  PusherRules(Options options, const mjModel& model)
      : near_weight_(options.Real("reward_near_weight", 0.5)),
        distance_weight_(options.Real("reward_dist_weight", 1)),
        control_weight_(options.Real("reward_control_weight", 0.1)),
        hand_(PlaceOf(model, "tips_arm")),
        object_(PlaceOf(model, "object")),
        goal_(PlaceOf(model, "goal")) {
    RequireAtLeast(kArmJoints, model.nv, "degrees of freedom");
  }

  void Start(const mjModel& model, mjData& data,
             Pcg64& generator) const override {
    double* cylinder = data.qpos + model.nq - 4;
    do {
      cylinder[0] = generator.Uniform(-0.3, 0);
      cylinder[1] = generator.Uniform(-0.2, 0.2);
    } while (mju_norm(cylinder, 2) <= 0.17);
    mju_zero(data.qpos + model.nq - 2, 2);
    ShakeArm(model, data, generator, 4);
  }

  void Observe(const mjModel&, const mjData& data, View& view) const override {
    view.Vector("").Add(data.qpos, kArmJoints).Add(data.qvel, kArmJoints);
    for (int place : {hand_, object_, goal_}) view.Add(data.xpos + place, 3);
  }

  Outcome Score(const Step& step, View& view) const override {
    const double* xpos = step.data.xpos;
    const double near = near_weight_ * mju_dist3(xpos + object_, xpos + hand_);
    const double distance =
        distance_weight_ * mju_dist3(xpos + object_, xpos + goal_);
    const double control = step.ControlCost(control_weight_);
    view.Scalar("reward_dist", -distance);
    view.Scalar("reward_ctrl", -control, step.action_dtype);
    view.Scalar("reward_near", -near);
    return Result(-distance - control - near);
  }

  ArrayNames Reads() const override { return {"xpos"}; }

 private:
  static constexpr int kArmJoints = 7;
  const double near_weight_, distance_weight_, control_weight_;
  const int hand_, object_, goal_;
};

const RegisterTask reacher({
    .name = "Reacher",
    .versions = {4, 5},
    .rules = Make<ReacherRules>(),
    .xml_file = "reacher.xml",
    .frame_skip = 2,
    .max_episode_steps = 50,
    .reward_threshold = -3.75,
});

const RegisterTask pusher({
    .name = "Pusher",
    .versions = {5},  // Gymnasium no longer runs version 4.
    .rules = Make<PusherRules>(),
    .xml_file = "pusher_v5.xml",
    .frame_skip = 5,
    .max_episode_steps = 100,
    .reward_threshold = 0,
});

}  // namespace
}  // namespace ep2::mujoco
