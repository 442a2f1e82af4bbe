// One pole, or two, balanced on a cart.
#include <cmath>

#include "envpool2/envs/mujoco/registration.h"
#include "envpool2/envs/mujoco/rules.h"

namespace ep2::mujoco {
namespace {

class SingleRules : public NoisyStart {
 public:
  SingleRules(Options options, const mjModel& model)
      : NoisyStart(options.SinceV5(), 0.01, kUniform), v5_(options.v5()) {
    RequireAtLeast(2, model.nq, "positions");
  }

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    view.Vector("").Add(data.qpos, model.nq).Add(data.qvel, model.nv);
  }

  Outcome Score(const Step& step, View& view) const override {
    const bool fallen = std::abs(step.data.qpos[1]) > 0.2;
    if (v5_) view.Scalar("reward_survive", !fallen, EP2_INT64);
    return Result(v5_ ? !fallen : 1, fallen);
  }

 private:
  const bool v5_;
};

class DoubleRules : public NoisyStart {
 public:
  DoubleRules(Options options, const mjModel& model)
      : NoisyStart(options.SinceV5(), 0.1, kNormal),
        v5_(options.v5()),
        bonus_(options.SinceV5().Real("healthy_reward", 10)) {
    RequireAtLeast(3, model.nv, "degrees of freedom");
    RequireAtLeast(1, model.nsite, "site");
  }

  void Observe(const mjModel& model, const mjData& data,
               View& view) const override {
    constexpr Range kClip{-10, 10};
    view.Vector("").Add(data.qpos[0]);
    view.Add(data.qpos + 1, model.nq - 1, [](double x) { return std::sin(x); });
    view.Add(data.qpos + 1, model.nq - 1, [](double x) { return std::cos(x); });
    view.Add(data.qvel, model.nv, kClip);
    view.Add(data.qfrc_constraint, v5_ ? 1 : model.nv, kClip);
  }

  Outcome Score(const Step& step, View& view) const override {
    const double x = step.data.site_xpos[0], height = step.data.site_xpos[2];
    const double lower = step.data.qvel[1], upper = step.data.qvel[2];
    const bool fallen = height <= 1;
    const double bonus = v5_ && fallen ? 0 : bonus_;
    const double distance = 0.01 * (x * x) + (height - 2) * (height - 2);
    const double speed = 1e-3 * (lower * lower) + 5e-3 * (upper * upper);
    if (v5_) {
      view.Scalar("reward_survive", bonus);
      view.Scalar("distance_penalty", -distance);
      view.Scalar("velocity_penalty", -speed);
    }
    return Result(bonus - distance - speed, fallen);
  }

  ArrayNames Reads() const override { return {"site_xpos", "qfrc_constraint"}; }

 private:
  const bool v5_;
  const double bonus_;
};

const RegisterTask inverted_pendulum({
    .name = "InvertedPendulum",
    .versions = {4, 5},
    .rules = Make<SingleRules>(),
    .xml_file = "inverted_pendulum.xml",
    .frame_skip = 2,
    .max_episode_steps = 1000,
    .reward_threshold = 950,
});

const RegisterTask inverted_double_pendulum({
    .name = "InvertedDoublePendulum",
    .versions = {4, 5},
    .rules = Make<DoubleRules>(),
    .xml_file = "inverted_double_pendulum.xml",
    .frame_skip = 5,
    .max_episode_steps = 1000,
    .reward_threshold = 9100,
});

}  // namespace
}  // namespace ep2::mujoco
