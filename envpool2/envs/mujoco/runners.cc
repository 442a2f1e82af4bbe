// The tasks that move along x in a plane: HalfCheetah, Swimmer, Hopper and
// Walker2d.
#include <algorithm>
#include <optional>

#include "envpool2/envs/mujoco/registration.h"
#include "envpool2/envs/mujoco/rules.h"

namespace ep2::mujoco {
namespace {

struct RunnerTraits {
  int axes;  // of the position along the ground, with which qpos begins
  // The defaults of ctrl_cost_weight and reset_noise_scale.
  double control_weight, noise;
  NoisyStart::Velocities velocities = NoisyStart::kUniform;
};

class Runner : public NoisyStart {
 public:
  Runner(Options options, const mjModel& model, RunnerTraits traits)
      : NoisyStart(options, traits.noise, traits.velocities),
        v5_(options.v5()),
        forward_weight_(options.Real("forward_reward_weight", 1)),
        control_weight_(
            options.Real("ctrl_cost_weight", traits.control_weight)),
        hidden_(options.HiddenPositions(traits.axes)),
        axes_(traits.axes) {
    RequireAtLeast(axes_, model.nq, "positions");
  }

  Span Remember(const mjModel&, const mjData& data) const override {
    return {data.qpos, axes_};
  }

 protected:
  View& WritePositions(const mjModel& model, const mjData& data,
                       View& view) const {
    return view.Vector("").Add(data.qpos + hidden_, model.nq - hidden_);
  }

  static double Velocity(const Step& step, int axis) {
    return (step.data.qpos[axis] - step.before[axis]) / step.seconds;
  }

  const bool v5_;
  const double forward_weight_, control_weight_;

 private:
  const int hidden_, axes_;
};

class HalfCheetahRules : public Runner {
 public:
  HalfCheetahRules(Options options, const mjModel& model)
      : Runner(options, model,
               {.axes = 1,
                .control_weight = 0.1,
                .noise = 0.1,
                .velocities = kNormal}) {}

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    WritePositions(model, data, view).Add(data.qvel, model.nv);
    if (v5_) view.Scalar("x_position", data.qpos[0]);
  }

  Outcome Score(const Step& step, View& view) const override {
    const double forward = forward_weight_ * Velocity(step, 0);
    const double control = step.ControlCost(control_weight_);
    if (!v5_) view.Scalar("x_position", step.data.qpos[0]);
    view.Scalar("x_velocity", Velocity(step, 0));
    view.Scalar(v5_ ? "reward_forward" : "reward_run", forward);
    view.Scalar("reward_ctrl", -control, step.action_dtype);
    return Result(forward - control);
  }
};

class SwimmerRules : public Runner {
 public:
  SwimmerRules(Options options, const mjModel& model)
      : Runner(options, model,
               {.axes = 2, .control_weight = 1e-4, .noise = 0.1}) {}

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    WritePositions(model, data, view).Add(data.qvel, model.nv);
    if (v5_) WritePlace(data.qpos, view);
  }

  Outcome Score(const Step& step, View& view) const override {
    const double forward = forward_weight_ * Velocity(step, 0);
    const double control = step.ControlCost(control_weight_);
    if (!v5_) {
      WritePlace(step.data.qpos, view);
      view.Scalar("forward_reward", forward);
    }
    view.Scalar("x_velocity", Velocity(step, 0));
    view.Scalar("y_velocity", Velocity(step, 1));
    view.Scalar(v5_ ? "reward_forward" : "reward_fwd", forward);
    view.Scalar("reward_ctrl", -control, step.action_dtype);
    return Result(forward - control);
  }
};

struct HealthyRanges {
  Range height, angle;
  std::optional<Range> state = std::nullopt;
};

// Hopper and Walker2d, whose qpos goes on with the torso's height and angle.
class UprightRules : public Runner {
 public:
  UprightRules(Options options, const mjModel& model, HealthyRanges healthy)
      : Runner(options, model,
               {.axes = 1, .control_weight = 1e-3, .noise = 5e-3}),
        survival_(options, 1),
        height_(options.Pair("healthy_z_range", healthy.height)),
        angle_(options.Pair("healthy_angle_range", healthy.angle)) {
    if (healthy.state) {
      state_ = options.Pair("healthy_state_range", *healthy.state);
    }
    RequireAtLeast(3, model.nq, "positions");
  }

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    WritePositions(model, data, view).Add(data.qvel, model.nv, Range{-10, 10});
    if (!v5_) return;
    view.Scalar("x_position", data.qpos[0]);
    view.Scalar("z_distance_from_origin", data.qpos[1] - model.qpos0[1]);
  }

  Outcome Score(const Step& step, View& view) const override {
    const bool healthy = IsHealthy(step.model, step.data);
    const double forward = forward_weight_ * Velocity(step, 0);
    const double control = step.ControlCost(control_weight_);
    const double bonus = survival_.Reward(healthy);
    view.Scalar("x_velocity", Velocity(step, 0));
    if (v5_) {
      view.Scalar("reward_forward", forward);
      view.Scalar("reward_ctrl", -control, step.action_dtype);
      view.Scalar("reward_survive", bonus);
    } else {
      view.Scalar("x_position", step.data.qpos[0]);
    }
    return Result(forward + bonus - control, survival_.Ends(healthy));
  }

 private:
  bool IsHealthy(const mjModel& model, const mjData& data) const {
    const auto in_range = [this](double x) { return state_->Surrounds(x); };
    return height_.Surrounds(data.qpos[1]) && angle_.Surrounds(data.qpos[2]) &&
           (!state_ ||
            (std::all_of(data.qpos + 2, data.qpos + model.nq, in_range) &&
             std::all_of(data.qvel, data.qvel + model.nv, in_range)));
  }

  const Survival survival_;
  const Range height_, angle_;
  std::optional<Range> state_;
};

const RegisterTask half_cheetah({
    .name = "HalfCheetah",
    .versions = {4, 5},
    .rules = Make<HalfCheetahRules>(),
    .xml_file = "half_cheetah.xml",
    .frame_skip = 5,
    .max_episode_steps = 1000,
    .reward_threshold = 4800,
});

const RegisterTask swimmer({
    .name = "Swimmer",
    .versions = {4, 5},
    .rules = Make<SwimmerRules>(),
    .xml_file = "swimmer.xml",
    .frame_skip = 4,
    .max_episode_steps = 1000,
    .reward_threshold = 360,
});

const RegisterTask hopper({
    .name = "Hopper",
    .versions = {4, 5},
    .rules = Make<UprightRules>(HealthyRanges{
        .height = {0.7, kInfinity},
        .angle = {-0.2, 0.2},
        .state = Range{-100, 100},
    }),
    .xml_file = "hopper.xml",
    .frame_skip = 4,
    .max_episode_steps = 1000,
    .reward_threshold = 3800,
});

const RegisterTask walker2d({
    .name = "Walker2d",
    .versions = {4, 5},
    .rules = Make<UprightRules>(HealthyRanges{.height = {0.8, 2},
                                              .angle = {-1, 1}}),
    .xml_file = "walker2d_v5.xml",
    .v4_xml_file = "walker2d.xml",
    .frame_skip = 4,
    .max_episode_steps = 1000,
});

}  // namespace
}  // namespace ep2::mujoco
