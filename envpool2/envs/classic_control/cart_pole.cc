// A pole hinged on a cart that is pushed left or right.
#include "envpool2/envs/classic_control/start_range.h"
#include "envpool2/envs/classic_control/state_field.h"
#include "envpool2/family.h"
#include "envpool2/trig.h"

namespace ep2 {
namespace {

constexpr double kMaxX = 2.4;
constexpr double kMaxTheta = 12 * 2 * kPi / 360;

class CartPole : public StartRange {
 public:
  struct State {
    Reals x, x_dot, theta, theta_dot;
  };
  static constexpr const char* kMemberNames[] = {"x", "x_dot", "theta",
                                                 "theta_dot"};
  static constexpr int kStateMembers[] = {0, 1, 2, 3};
  static void Complete(State&) {}
  struct Params {
    Reals gravity, cart_mass, pole_mass, half_length, force, dt;
  };
  static constexpr int kObserved = 4;
  using Action = int32_t;

  explicit CartPole(Spec& spec) : StartRange(spec, -0.05, 0.05) {
    const bool sutton_barto = spec.BoolOption("sutton_barto_reward", false);
    upright_reward_ = sutton_barto ? 0 : 1;
    fallen_reward_ = sutton_barto ? -1 : 1;
    spec.Observation(
        SymmetricBox({2 * kMaxX, kInfinity, 2 * kMaxTheta, kInfinity}));
    spec.Action(Discrete(2));
    spec.Param("gravity", {}, {9.8});
    spec.Param("masscart", {}, {1.0}, kPositive);
    spec.Param("masspole", {}, {0.1}, 0);
    spec.Param("length", {}, {0.5}, kPositive);
    spec.Param("force_mag", {}, {10.0});
    spec.Param("tau", {}, {0.02}, kPositive);
  }

  State Reset(Pcg64& generator, const double* options) const {
    const auto draw = [&] { return Draw(generator, options); };
    return {draw(), draw(), draw(), draw()};
  }

  // The order of operations is Gymnasium's: a balanced pole amplifies any
  // other rounding past 1e-5 within an episode.
  LaneOutcome Advance(State& s, const Params& p, Reals action) const noexcept {
    const Reals total_mass = p.pole_mass + p.cart_mass;
    const Reals pole_moment = p.pole_mass * p.half_length;
    const Reals force = (2 * action - 1) * p.force;
    const auto [sin, cos] = SinCosOfSmall(s.theta);
    const Reals push =
        (force + pole_moment * (s.theta_dot * s.theta_dot) * sin) / total_mass;
    const Reals theta_acc =
        (p.gravity * sin - cos * push) /
        (p.half_length * (4.0 / 3.0 - p.pole_mass * (cos * cos) / total_mass));
    const Reals x_acc = push - pole_moment * theta_acc * cos / total_mass;
    s.x += p.dt * s.x_dot;
    s.x_dot += p.dt * x_acc;
    s.theta += p.dt * s.theta_dot;
    s.theta_dot += p.dt * theta_acc;
    const Bools fallen = (Abs(s.x) > kMaxX) | (Abs(s.theta) > kMaxTheta);
    return {Where(fallen, All(fallen_reward_), All(upright_reward_)), fallen};
  }

 private:
  double upright_reward_, fallen_reward_;
};

const Register<ColumnsWithState<CartPole>> v0({.id = "CartPole-v0",
                                               .max_episode_steps = 200,
                                               .reward_threshold = 195,
                                               .render_fps = 50});
const Register<ColumnsWithState<CartPole>> v1({.id = "CartPole-v1",
                                               .max_episode_steps = 500,
                                               .reward_threshold = 475,
                                               .render_fps = 50});

}  // namespace
}  // namespace ep2
