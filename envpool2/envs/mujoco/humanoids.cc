// A two-legged robot that walks along x, or gets up from the floor.
#include <array>

#include "envpool2/envs/mujoco/numpy_math.h"
#include "envpool2/envs/mujoco/registration.h"
#include "envpool2/envs/mujoco/rules.h"

namespace ep2::mujoco {
namespace {

constexpr int kRootDofs = 6;

class HumanoidBody : public NoisyStart {
 public:
  HumanoidBody(Options options, const mjModel& model, const char* impact_weight,
               const char* impact_range)
      : NoisyStart(options, 0.01, kUniform),
        v5_(options.v5()),
        control_weight_(options.Real("ctrl_cost_weight", 0.1)),
        impact_weight_(options.SinceV5().Real(impact_weight, 5e-7)),
        clip_impact_(options.SinceV5().Pair(impact_range, {-kInfinity, 10})),
        hidden_(options.HiddenPositions(2)),
        inertias_(Includes(options, "include_cinert_in_observation")),
        velocities_(Includes(options, "include_cvel_in_observation")),
        torques_(Includes(options, "include_qfrc_actuator_in_observation")),
        forces_(Includes(options, "include_cfrc_ext_in_observation")) {
    RequireAtLeast(3, model.nq, "positions");
    if (torques_) RequireAtLeast(kRootDofs, model.nv, "degrees of freedom");
  }

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    // Version 5 leaves out the world and the root, which are always zero.
    const int body = v5_ ? 1 : 0, dof = v5_ ? kRootDofs : 0;
    const int64_t bodies = model.nbody - body;
    view.Vector("").Add(data.qpos + hidden_, model.nq - hidden_);
    view.Add(data.qvel, model.nv);
    if (inertias_) view.Add(data.cinert + 10 * body, 10 * bodies);
    if (velocities_) view.Add(data.cvel + 6 * body, 6 * bodies);
    if (torques_) view.Add(data.qfrc_actuator + dof, model.nv - dof);
    if (forces_) view.Add(data.cfrc_ext + 6 * body, 6 * bodies);
    if (!v5_) return;
    view.Vector("tendon_length").Add(data.ten_length, model.ntendon);
    view.Vector("tendon_velocity").Add(data.ten_velocity, model.ntendon);
    WriteRoot(model, data, view);
  }

  bool ReadsContactForces() const override { return true; }

  ArrayNames Reads() const override {
    return {"xipos",         "cinert",     "cvel",
            "qfrc_actuator", "ten_length", "ten_velocity"};
  }

 protected:
  virtual void WriteRoot(const mjModel& model, const mjData& data,
                         View& view) const = 0;

  // In float64: these tasks read the controls back from MuJoCo.
  double ControlCost(const Step& step) const {
    return control_weight_ * SumOfSquares(step.data.ctrl, step.model.nu);
  }

  double ImpactCost(const Step& step) const {
    return clip_impact_(impact_weight_ *
                        SumOfSquares(step.data.cfrc_ext, 6 * step.model.nbody));
  }

  const bool v5_;

 private:
  static bool Includes(Options options, const char* name) {
    return options.SinceV5().Bool(name, true);
  }

  const double control_weight_, impact_weight_;
  const Range clip_impact_;
  const int hidden_;
  const bool inertias_, velocities_, torques_, forces_;
};

std::array<double, 2> MassCenter(const mjModel& model, const double* xipos) {
  double x = 0, y = 0, mass = 0;
  for (int body = 0; body < model.nbody; ++body) {
    x += model.body_mass[body] * xipos[3 * body];
    y += model.body_mass[body] * xipos[3 * body + 1];
    mass += model.body_mass[body];
  }
  return {x / mass, y / mass};
}

class WalkRules : public HumanoidBody {
 public:
  WalkRules(Options options, const mjModel& model)
      : HumanoidBody(options, model, "contact_cost_weight",
                     "contact_cost_range"),
        forward_weight_(options.Real("forward_reward_weight", 1.25)),
        survival_(options, 5),
        height_(options.Pair("healthy_z_range", {1, 2})) {}

  // Not the centre itself: the masses may change before the next step.
  Span Remember(const mjModel& model, const mjData& data) const override {
    return {data.xipos, 3 * model.nbody};
  }

  Outcome Score(const Step& step, View& view) const override {
    const auto from = MassCenter(step.model, step.before);
    const auto to = MassCenter(step.model, step.data.xipos);
    const double x_velocity = (to[0] - from[0]) / step.seconds;
    const bool healthy = height_.Surrounds(step.data.qpos[2]);
    const double forward = forward_weight_ * x_velocity;
    const double bonus = survival_.Reward(healthy);
    const double control = ControlCost(step);
    const double impact = v5_ ? ImpactCost(step) : 0;
    view.Scalar("x_velocity", x_velocity);
    view.Scalar("y_velocity", (to[1] - from[1]) / step.seconds);
    view.Scalar(v5_ ? "reward_forward" : "reward_linvel", forward);
    view.Scalar(v5_ ? "reward_survive" : "reward_alive", bonus);
    view.Scalar(v5_ ? "reward_ctrl" : "reward_quadctrl", -control);
    if (v5_) {
      view.Scalar("reward_contact", -impact);
    } else {
      WritePlace(to.data(), view);
      view.Scalar("forward_reward", forward);
    }
    return Result(forward + bonus - (control + impact),
                  survival_.Ends(healthy));
  }

 private:
  void WriteRoot(const mjModel&, const mjData& data,
                 View& view) const override {
    WritePlace(data.qpos, view);
  }

  const double forward_weight_;
  const Survival survival_;
  const Range height_;
};

class StandupRules : public HumanoidBody {
 public:
  StandupRules(Options options, const mjModel& model)
      : HumanoidBody(options.SinceV5(), model, "impact_cost_weight",
                     "impact_cost_range") {
    // The reference takes this option and never uses it.
    options.SinceV5().Real("uph_cost_weight", 1);
  }

  Outcome Score(const Step& step, View& view) const override {
    const double rise = step.data.qpos[2] / step.model.opt.timestep;
    const double control = ControlCost(step), impact = ImpactCost(step);
    view.Scalar("reward_linup", rise);
    view.Scalar("reward_quadctrl", -control);
    view.Scalar("reward_impact", -impact);
    return Result(rise - control - impact + 1);
  }

 private:
  void WriteRoot(const mjModel& model, const mjData& data,
                 View& view) const override {
    view.Scalar("x_position", data.qpos[0]);
    view.Scalar("y_position", data.qpos[1]);
    view.Scalar("z_distance_from_origin", data.qpos[2] - model.qpos0[2]);
  }
};

const RegisterTask humanoid({
    .name = "Humanoid",
    .versions = {4, 5},
    .rules = Make<WalkRules>(),
    .xml_file = "humanoid.xml",
    .frame_skip = 5,
    .max_episode_steps = 1000,
});

const RegisterTask humanoid_standup({
    .name = "HumanoidStandup",
    .versions = {4, 5},
    .rules = Make<StandupRules>(),
    .xml_file = "humanoidstandup.xml",
    .frame_skip = 5,
    .max_episode_steps = 1000,
});

}  // namespace
}  // namespace ep2::mujoco
