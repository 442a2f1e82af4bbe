// Two links hanging from a pivot, with a motor at the joint between them.
#include "envpool2/envs/classic_control/start_range.h"
#include "envpool2/envs/classic_control/state_field.h"
#include "envpool2/family.h"
#include "envpool2/trig.h"

namespace ep2 {
namespace {

constexpr double kGravity = 9.8;
constexpr double kMaxSpeed1 = 4 * kPi, kMaxSpeed2 = 9 * kPi;

struct Links {
  Reals length1, mass1, mass2, centre1, centre2, inertia, max_speed1,
      max_speed2, dt;
};

// One value for each joint.
struct Joints {
  Reals first, second;
};
Joints operator+(Joints a, Joints b) {
  return {a.first + b.first, a.second + b.second};
}
template <typename Scale>
Joints operator*(Scale scale, Joints a) {
  return {scale * a.first, scale * a.second};
}

// Solves the two equations of motion, M(angles) * acceleration = forces.
Joints Acceleration(const Links& p, SinCos first, SinCos second, Joints speed,
                    Reals torque) {
  const Reals coupling = p.mass2 * p.length1 * p.centre2;
  const Reals m22 = p.mass2 * p.centre2 * p.centre2 + p.inertia;
  const Reals inner = p.mass1 * p.centre1 * p.centre1 + p.inertia +
                      p.mass2 * p.length1 * p.length1 + m22;
  const Reals m11 = inner + 2 * coupling * second.cos;
  const Reals m12 = m22 + coupling * second.cos;

  const Reals weight2 = p.mass2 * p.centre2 * kGravity *
                        (first.sin * second.cos + first.cos * second.sin);
  const Reals weight1 =
      (p.mass1 * p.centre1 + p.mass2 * p.length1) * kGravity * first.sin +
      weight2;
  const Reals swing = coupling * second.sin;
  const Reals force1 =
      swing * speed.second * (speed.second + 2 * speed.first) - weight1;
  const Reals force2 = torque - swing * speed.first * speed.first - weight2;

  const Reals inverse = 1 / (m11 * m22 - m12 * m12);
  return {(m22 * force1 - m12 * force2) * inverse,
          (m11 * force2 - m12 * force1) * inverse};
}

class Acrobot : public StartRange {
 public:
  struct State {
    Reals cos1, sin1, cos2, sin2;
    Joints speed, angle;
  };
  static constexpr const char* kMemberNames[] = {
      "cos1", "sin1", "cos2", "sin2", "speed1", "speed2", "angle1", "angle2"};
  static constexpr int kStateMembers[] = {6, 7, 4, 5};
  static void Complete(State& s) { s = At(s.angle, s.speed); }
  using Params = Links;
  static constexpr int kObserved = 6;
  using Action = int32_t;

  explicit Acrobot(Spec& spec) : StartRange(spec, -0.1, 0.1) {
    spec.Observation(SymmetricBox({1, 1, 1, 1, kMaxSpeed1, kMaxSpeed2}));
    spec.Action(Discrete(3));
    spec.Param("LINK_LENGTH_1", {}, {1.0}, 0);
    spec.Param("LINK_MASS_1", {}, {1.0}, 0);
    spec.Param("LINK_MASS_2", {}, {1.0}, 0);
    spec.Param("LINK_COM_POS_1", {}, {0.5});
    spec.Param("LINK_COM_POS_2", {}, {0.5});
    spec.Param("LINK_MOI", {}, {1.0}, kPositive);
    spec.Param("MAX_VEL_1", {}, {kMaxSpeed1}, 0);
    spec.Param("MAX_VEL_2", {}, {kMaxSpeed2}, 0);
    spec.Param("dt", {}, {0.2}, kPositive);
  }

  State Reset(Pcg64& generator, const double* options) const {
    const auto draw = [&] { return AsFloat32(Draw(generator, options)); };
    const Joints angle{draw(), draw()};
    return At(angle, {draw(), draw()});
  }

  // One step of fourth-order Runge-Kutta.
  LaneOutcome Advance(State& s, const Params& p, Reals action) const noexcept {
    const Reals torque = action - 1;
    const auto accelerate = [&](const State& at) {
      return Acceleration(p, {at.sin1, at.cos1}, {at.sin2, at.cos2}, at.speed,
                          torque);
    };
    const Joints v1 = s.speed, a1 = accelerate(s);
    const Joints v2 = v1 + p.dt / 2 * a1;
    const Joints a2 = accelerate(At(s.angle + p.dt / 2 * v1, v2));
    const Joints v3 = v1 + p.dt / 2 * a2;
    const Joints a3 = accelerate(At(s.angle + p.dt / 2 * v2, v3));
    const Joints v4 = v1 + p.dt * a3;
    const Joints a4 = accelerate(At(s.angle + p.dt * v3, v4));
    const Joints angle = s.angle + p.dt / 6 * (v1 + 2 * v2 + 2 * v3 + v4);
    const Joints speed = s.speed + p.dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4);

    s = At({WrapAngle(angle.first), WrapAngle(angle.second)},
           {Clip(speed.first, -p.max_speed1, p.max_speed1),
            Clip(speed.second, -p.max_speed2, p.max_speed2)});
    const Reals height = -s.cos1 - (s.cos1 * s.cos2 - s.sin1 * s.sin2);
    const Bools high_enough = height > 1;
    return {Where(high_enough, Reals{}, All(-1)), high_enough};
  }

 private:
  static State At(Joints angle, Joints speed) {
    const SinCos first = SinCosOf(angle.first);
    const SinCos second = SinCosOf(angle.second);
    return {first.cos, first.sin, second.cos, second.sin, speed, angle};
  }
};

const Register<ColumnsWithState<Acrobot>> v1({.id = "Acrobot-v1",
                                              .max_episode_steps = 500,
                                              .reward_threshold = -100,
                                              .render_fps = 15});

}  // namespace
}  // namespace ep2
