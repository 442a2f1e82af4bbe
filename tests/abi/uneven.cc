// A plugin with a fault that shows only in some batches, chosen by `fault`.
#include <string>
#include <thread>

#include "envpool2/columns.h"
#include "envpool2/family.h"

namespace {

struct Sum {
  struct State {
    ep2::Reals total;
  };
  struct Params {
    ep2::Reals gain;
  };
  static constexpr int kObserved = 1;
  using Action = float;

  explicit Sum(ep2::Spec& spec) : fault(spec.TextOption("fault", "none")) {
    spec.Observation(ep2::SymmetricBox({100}));
    spec.Action(ep2::SymmetricBox({1}));
    spec.Param("gain", {}, {1});
  }
  State Reset(ep2::Pcg64& generator, const double*) const {
    return {ep2::All(generator.Random())};
  }
  ep2::Outcomes Advance(State& s, const Params& p, ep2::Reals action) const {
    s.total += p.gain * action;
    return {s.total, ep2::Bools{}};
  }

  std::string fault;
};

class Uneven : public ep2::Columns<Sum> {
 public:
  Uneven(const Sum& rules, const ep2_spec& spec, int32_t num_envs)
      : Columns(rules, spec, num_envs), fault_(rules.fault) {}

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    Columns::Advance(tile, args);
    if (fault_ == "third register" && tile.count > 16) args.reward[16] += 1;
    if (fault_ == "thread" && tile.count > 1 &&
        std::this_thread::get_id() != maker_) {
      args.reward[1] += 1;
    }
    if (fault_ == "neighbour's reset" && tile.count > 1 && !args.live[0]) {
      args.reward[1] += 1;
    }
  }

 private:
  const std::string fault_;
  const std::thread::id maker_ = std::this_thread::get_id();
};

const ep2::Register<Uneven> uneven({"Uneven-v0"});

}  // namespace
