// A car in a valley, too weak to drive straight up to the goal.
#include "envpool2/envs/classic_control/start_range.h"
#include "envpool2/envs/classic_control/state_field.h"
#include "envpool2/family.h"
#include "envpool2/trig.h"

namespace ep2 {
namespace {

constexpr double kMinPosition = -1.2;
constexpr double kMaxPosition = 0.6;
constexpr double kMaxSpeed = 0.07;
constexpr double kGravity = 0.0025;

class Valley : public StartRange {
 public:
  static constexpr int kObserved = 2;
  static constexpr int kStateMembers[] = {0, 1};

 protected:
  Valley(Spec& spec, double goal_position) : StartRange(spec, -0.6, -0.4) {
    spec.Param("max_speed", {}, {kMaxSpeed}, 0);
    spec.Param("goal_position", {}, {goal_position});
    spec.Param("goal_velocity", {}, {spec.RealOption("goal_velocity", 0)});
    spec.Observation(Box(EP2_FLOAT32, {2}, {kMinPosition, -kMaxSpeed},
                         {kMaxPosition, kMaxSpeed}));
  }

  // Applies the speed limit and the walls; `round` sets the precision.
  template <typename Round>
  static void Move(Reals& position, Reals& velocity, Reals max_speed,
                   Round round) {
    velocity = round(Clip(velocity, -max_speed, max_speed));
    position = round(position + velocity);
    position = round(Clip(position, kMinPosition, kMaxPosition));
    const Bools at_wall = position == round(All(kMinPosition));
    velocity = Where(at_wall & (velocity < 0), Reals{}, velocity);
  }
};

class MountainCar : public Valley {
 public:
  struct State {
    Reals position, velocity;
  };
  static constexpr const char* kMemberNames[] = {"position", "velocity"};
  static void Complete(State&) {}
  struct Params {
    Reals max_speed, goal_position, goal_velocity, force, gravity;
  };
  using Action = int32_t;

  explicit MountainCar(Spec& spec) : Valley(spec, 0.5) {
    spec.Action(Discrete(3));
    spec.Param("force", {}, {0.001});
    spec.Param("gravity", {}, {kGravity});
  }

  State Reset(Pcg64& generator, const double* options) const {
    return {Draw(generator, options), Reals{}};
  }

  LaneOutcome Advance(State& s, const Params& p, Reals action) const noexcept {
    const Reals slope = SinCosOf(3 * s.position).cos;
    s.velocity += (action - 1) * p.force - slope * p.gravity;
    Move(s.position, s.velocity, p.max_speed, [](Reals x) { return x; });
    return {All(-1),
            (s.position >= p.goal_position) & (s.velocity >= p.goal_velocity)};
  }
};

// Gymnasium's state is float64 after a reset and float32 from then on, and a
// clipped force is a Python float. The roundings below follow from that.
class MountainCarContinuous : public Valley {
 public:
  struct State {
    Reals position, velocity, has_moved;
  };
  static constexpr const char* kMemberNames[] = {"position", "velocity",
                                                 "has_moved"};
  // A state that float32 cannot hold is float64, as after a reset.
  static void Complete(State& s) {
    const Bools fits = (AsFloat32(s.position) == s.position) &
                       (AsFloat32(s.velocity) == s.velocity);
    s.has_moved = Where(fits, s.has_moved, Reals{});
  }
  struct Params {
    Reals max_speed, goal_position, goal_velocity, power;
  };
  using Action = float;

  explicit MountainCarContinuous(Spec& spec) : Valley(spec, 0.45) {
    spec.Action(SymmetricBox({1}));
    spec.Param("power", {}, {0.0015});
  }

  State Reset(Pcg64& generator, const double* options) const {
    return {Draw(generator, options), Reals{}, Reals{}};
  }

  LaneOutcome Advance(State& s, const Params& p, Reals action) const noexcept {
    const Bools is_float32 = s.has_moved > 0;
    const auto round = [is_float32](Reals x) {
      return Where(is_float32, AsFloat32(x), x);
    };
    const Reals pull = kGravity * SinCosOf(round(3 * s.position)).cos;
    const Reals drive = AsFloat32(action * AsFloat32(p.power));
    const Reals change =
        Where(Abs(action) > 1, round(Clip(action, -1, 1) * p.power - pull),
              AsFloat32(drive - AsFloat32(pull)));
    s.velocity = round(s.velocity + change);
    Move(s.position, s.velocity, p.max_speed, round);
    const Bools arrived = (s.position >= round(p.goal_position)) &
                          (s.velocity >= round(p.goal_velocity));
    s = {AsFloat32(s.position), AsFloat32(s.velocity), All(1)};
    return {Where(arrived, All(100), Reals{}) - action * action * 0.1, arrived};
  }
};

const Register<ColumnsWithState<MountainCar>> discrete(
    {.id = "MountainCar-v0",
     .max_episode_steps = 200,
     .reward_threshold = -110});
const Register<ColumnsWithState<MountainCarContinuous>> continuous(
    {.id = "MountainCarContinuous-v0",
     .max_episode_steps = 999,
     .reward_threshold = 90});

}  // namespace
}  // namespace ep2
