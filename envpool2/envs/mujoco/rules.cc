#include "envpool2/envs/mujoco/rules.h"

#include <cmath>
#include <stdexcept>
#include <string>

#include "envpool2/envs/mujoco/numpy_math.h"

namespace ep2::mujoco {

double Step::ControlCost(double weight) const {
  if (action_dtype == EP2_FLOAT64) {
    return weight * SumOfSquares(data.ctrl, model.nu);
  }
  return static_cast<float>(weight) * SumOfSquares(action, model.nu);
}

void RequireAtLeast(int least, int64_t count, const char* what) {
  if (count >= least) return;
  throw std::invalid_argument("the task needs a model with at least " +
                              std::to_string(least) + " " + what + ", not " +
                              std::to_string(count));
}

NoisyStart::NoisyStart(Options options, double default_scale,
                       Velocities velocities)
    : scale_(options.Real("reset_noise_scale", default_scale)),
      velocities_(velocities) {
  if (scale_ < 0) {
    throw std::invalid_argument("reset_noise_scale must not be negative");
  }
}

void NoisyStart::Start(const mjModel& model, mjData& data,
                       Pcg64& generator) const {
  for (int i = 0; i < model.nq; ++i) {
    data.qpos[i] += generator.Uniform(-scale_, scale_);
  }
  for (int i = 0; i < model.nv; ++i) {
    data.qvel[i] += velocities_ == kNormal ? scale_ * StandardNormal(generator)
                                           : generator.Uniform(-scale_, scale_);
  }
}

Survival::Survival(Options options, double reward)
    : reward_(options.Real("healthy_reward", reward)),
      terminates_(options.Bool("terminate_when_unhealthy", true)),
      pays_at_end_(!options.v5()) {}

void WritePlace(const double* xy, View& view) {
  view.Scalar("x_position", xy[0]);
  view.Scalar("y_position", xy[1]);
  view.Scalar("distance_from_origin", mju_norm(xy, 2));
}

}  // namespace ep2::mujoco
