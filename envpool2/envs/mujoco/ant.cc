// A four-legged robot that walks along x.
#include "envpool2/envs/mujoco/registration.h"
#include "envpool2/envs/mujoco/rules.h"
#include "envpool2/sim/mujoco/model.h"

namespace ep2::mujoco {
namespace {

int MainBody(Options options, const mjModel& model) {
  if (!options.v5()) return physics::IdOf(model, mjOBJ_BODY, "torso");
  return options.Body("main_body", 1, model);
}

class AntRules : public NoisyStart {
 public:
  AntRules(Options options, const mjModel& model)
      : NoisyStart(options, 0.1, kNormal),
        v5_(options.v5()),
        forward_weight_(options.SinceV5().Real("forward_reward_weight", 1)),
        control_weight_(options.Real("ctrl_cost_weight", 0.5)),
        contact_weight_(options.Real("contact_cost_weight", 5e-4)),
        survival_(options, 1),
        body_(MainBody(options, model)),
        height_(options.Pair("healthy_z_range", {0.2, 1})),
        clip_force_(options.Pair("contact_force_range", {-1, 1})),
        hidden_(options.HiddenPositions(2)),
        observes_forces_(
            v5_ ? options.Bool("include_cfrc_ext_in_observation", true)
                : options.Bool("use_contact_forces", false)) {
    RequireAtLeast(3, model.nq, "positions");
  }

  Span Remember(const mjModel&, const mjData& data) const override {
    return {data.xpos + 3 * body_, 2};
  }

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    view.Vector("").Add(data.qpos + hidden_, model.nq - hidden_);
    view.Add(data.qvel, model.nv);
    if (observes_forces_) {
      const int first = v5_ ? 1 : 0;  // Version 5 leaves out the world.
      view.Add(data.cfrc_ext + 6 * first, 6 * (model.nbody - first),
               clip_force_);
    }
    if (v5_) WritePlace(data.qpos, view);
  }

  Outcome Score(const Step& step, View& view) const override {
    const double* place = step.data.xpos + 3 * body_;
    const double x_velocity = (place[0] - step.before[0]) / step.seconds;
    const bool healthy = height_.Contains(step.data.qpos[2]);
    const double forward = forward_weight_ * x_velocity;
    const double bonus = survival_.Reward(healthy);
    const double control = step.ControlCost(control_weight_);
    const double contact = ReadsContactForces() ? ContactCost(step) : 0;
    view.Scalar("x_velocity", x_velocity);
    view.Scalar("y_velocity", (place[1] - step.before[1]) / step.seconds);
    view.Scalar("reward_forward", forward);
    view.Scalar("reward_survive", bonus);
    if (v5_ || !observes_forces_) {
      view.Scalar("reward_ctrl", -control, step.action_dtype);
    }
    // Version 4 reports the contact cost under the control cost's key.
    if (ReadsContactForces()) {
      view.Scalar(v5_ ? "reward_contact" : "reward_ctrl", -contact);
    }
    if (!v5_) {
      WritePlace(place, view);
      view.Scalar("forward_reward", forward);
    }
    return Result(forward + bonus - (control + contact),
                  survival_.Ends(healthy));
  }

  bool ReadsContactForces() const override { return v5_ || observes_forces_; }

  ArrayNames Reads() const override { return {"xpos"}; }

 private:
  double ContactCost(const Step& step) const {
    double sum = 0;
    for (int i = 0; i < 6 * step.model.nbody; ++i) {
      const double force = clip_force_(step.data.cfrc_ext[i]);
      sum += force * force;
    }
    return contact_weight_ * sum;
  }

  const bool v5_;
  const double forward_weight_, control_weight_, contact_weight_;
  const Survival survival_;
  const int body_;
  const Range height_, clip_force_;
  const int hidden_;
  const bool observes_forces_;
};

const RegisterTask ant({
    .name = "Ant",
    .versions = {4, 5},
    .rules = Make<AntRules>(),
    .xml_file = "ant.xml",
    .v4_takes_xml_file = true,
    .frame_skip = 5,
    .max_episode_steps = 1000,
    .reward_threshold = 6000,
});

}  // namespace
}  // namespace ep2::mujoco
