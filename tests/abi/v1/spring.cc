// A plugin on Columns: a mass on a spring whose stiffness varies with an angle.
#include <stdexcept>

#include "envpool2/columns.h"
#include "envpool2/family.h"
#include "envpool2/trig.h"

namespace {

using ep2::Reals;

class Spring {
 public:
  struct State {
    Reals position, velocity, phase;
  };
  struct Params {
    Reals stiffness, dt;
  };
  static constexpr int kObserved = 2;
  using Action = float;

  explicit Spring(ep2::Spec& spec) : reach_(spec.RealOption("reach", 1.5)) {
    spec.ResetOption("spread", 1.0);
    spec.Observation(ep2::SymmetricBox({100, 100}));
    spec.Action(ep2::SymmetricBox({1}));
    spec.Param("stiffness", {}, {2.0}, 0);
    spec.Param("dt", {}, {0.25}, ep2::kPositive, 1);
  }

  static void CheckReset(const double* options) {
    if (options[0] < 0) throw std::invalid_argument("spread is negative");
  }

  State Reset(ep2::Pcg64& generator, const double* options) const {
    const double position = generator.Uniform(-options[0], options[0]);
    return {ep2::All(position), ep2::All(0), ep2::All(generator.Random())};
  }

  ep2::Outcomes Advance(State& s, const Params& p, Reals action) const {
    const auto [sin, cos] = ep2::SinCosOf(s.phase);
    const Reals pull = p.stiffness * (1 + 0.5 * sin * cos) * s.position;
    s.velocity += (ep2::Clip(action, -1, 1) - pull) * p.dt;
    s.position += s.velocity * p.dt;
    s.phase += p.dt;
    const Reals distance = ep2::Abs(s.position);
    return {ep2::Where(distance < 0.1, ep2::All(1), -distance),
            distance > reach_};
  }

 private:
  double reach_;
};

const ep2::Register<ep2::Columns<Spring>> spring({"Spring-v0", 50, -5, 20});

}  // namespace
