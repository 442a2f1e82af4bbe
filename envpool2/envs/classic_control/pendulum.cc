// A rod on a pivot, to be swung up with a weak torque.
#include <cmath>
#include <stdexcept>

#include "envpool2/envs/classic_control/state_field.h"
#include "envpool2/family.h"
#include "envpool2/trig.h"

namespace ep2 {
namespace {

constexpr double kMaxSpeed = 8.0;
constexpr double kMaxTorque = 2.0;

class Pendulum {
 public:
  struct State {
    Reals cos, sin, theta_dot, theta;
  };
  static constexpr const char* kMemberNames[] = {"cos", "sin", "theta_dot",
                                                 "theta"};
  static constexpr int kStateMembers[] = {3, 2};
  static void Complete(State& s) {
    const auto [sin, cos] = SinCosOf(s.theta);
    s.sin = sin;
    s.cos = cos;
  }
  struct Params {
    Reals gravity, mass, length, dt, max_speed, max_torque;
  };
  static constexpr int kObserved = 3;
  using Action = float;

  explicit Pendulum(Spec& spec) {
    spec.ResetOption("x_init", kPi);
    spec.ResetOption("y_init", 1.0);
    spec.Observation(SymmetricBox({1, 1, kMaxSpeed}));
    spec.Action(SymmetricBox({kMaxTorque}));
    spec.Param("g", {}, {spec.RealOption("g", 10.0)});
    spec.Param("m", {}, {1.0}, kPositive);
    spec.Param("l", {}, {1.0}, kPositive);
    spec.Param("dt", {}, {0.05}, kPositive);
    spec.Param("max_speed", {}, {kMaxSpeed}, 0);
    spec.Param("max_torque", {}, {kMaxTorque}, 0);
  }

  static void CheckReset(const double* options) {
    for (double limit : {options[0], options[1]}) {
      if (limit < 0 || !std::isfinite(2 * limit)) {
        throw std::invalid_argument(
            "x_init and y_init must be from 0 to half the largest float");
      }
    }
  }

  State Reset(Pcg64& generator, const double* options) const {
    const Reals theta = All(generator.Uniform(-options[0], options[0]));
    const Reals theta_dot = All(generator.Uniform(-options[1], options[1]));
    const auto [sin, cos] = SinCosOf(theta);
    return {cos, sin, theta_dot, theta};
  }

  // NumPy keeps the terms in the torque in float32, the action's type.
  LaneOutcome Advance(State& s, const Params& p, Reals action) const noexcept {
    const Reals torque = AsFloat32(Clip(action, -p.max_torque, p.max_torque));
    const Reals tilt = WrapAngle(s.theta);
    const Reals effort = AsFloat32(double{0.001f} * AsFloat32(torque * torque));
    const Reals cost = tilt * tilt + 0.1 * (s.theta_dot * s.theta_dot) + effort;
    const Reals gain = AsFloat32(3 / (p.mass * (p.length * p.length)));
    const Reals drive = AsFloat32(gain * torque);
    const Reals fall = 3 * p.gravity / (2 * p.length) * s.sin;
    s.theta_dot =
        Clip(s.theta_dot + (fall + drive) * p.dt, -p.max_speed, p.max_speed);
    s.theta += s.theta_dot * p.dt;
    const auto [sin, cos] = SinCosOf(s.theta);
    s.sin = sin;
    s.cos = cos;
    return {-cost, Bools{}};
  }
};

const Register<ColumnsWithState<Pendulum>> v1({.id = "Pendulum-v1",
                                               .max_episode_steps = 200});

}  // namespace
}  // namespace ep2
