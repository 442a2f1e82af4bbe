// Tasks that use the C++ adapters wrongly, in the way that `mistake` names.
#include <array>
#include <stdexcept>
#include <string>

#include "envpool2/columns.h"
#include "envpool2/family.h"
#include "envpool2/objects.h"

namespace {

struct Drift {
  struct State {
    ep2::Reals x, y;
  };
  struct Params {
    ep2::Reals speed;
  };
  static constexpr int kObserved = 2;
  using Action = float;

  explicit Drift(ep2::Spec& spec) {
    const std::string mistake = spec.TextOption("mistake", "");
    spec.Observation(ep2::Box(mistake == "float64" ? EP2_FLOAT64 : EP2_FLOAT32,
                              {mistake == "small observation" ? 1 : 2}));
    spec.Action(mistake == "discrete action"
                    ? ep2::Discrete(2)
                    : ep2::Box(EP2_FLOAT32, {mistake == "wide action" ? 2 : 1},
                               {-1}, {1}));
    if (mistake == "info") spec.Info("height", EP2_FLOAT32);
    if (mistake != "no param") spec.Param("speed", {}, {1});
    if (mistake == "shaped reward") spec.ShapesReward();
    if (mistake == "tile multiple") spec.TileMultiple(4);
    spec.ResetOption("throws", 0);
    advance_throws = mistake == "advance throws";
  }

  State Reset(ep2::Pcg64&, const double* options) const {
    if (options[0] != 0) throw std::runtime_error("no start");
    return {ep2::All(0), ep2::All(0)};
  }

  ep2::LaneOutcome Advance(State& state, const Params& params,
                           ep2::Reals action) const {
    if (advance_throws) throw std::runtime_error("no step");
    state.x += params.speed * action;
    return {ep2::All(0), ep2::Bools{}};
  }

  bool advance_throws;
};

class Sloppy {
 public:
  struct Config {
    explicit Config(ep2::Spec& spec) : mistake(spec.TextOption("mistake", "")) {
      spec.Observation(ep2::Box(EP2_FLOAT32, {2}));
      spec.Action(ep2::Discrete(2));
      spec.Info("forgotten", EP2_INT64, {64});
    }
    std::string mistake;
  };

  explicit Sloppy(const Config& config) : mistake_(config.mistake) {}

  void Reset(const ep2::Start&) { steps_ = 0; }

  ep2::Outcome Advance(const ep2::Row& action) {
    ++steps_;
    if (mistake_ == "float action") return {*action.Field<float>(0)};
    if (mistake_ == "int64 action") return {1.0 * *action.Field<int64_t>(0)};
    return {1.0 * *action.Field<uint32_t>(0)};
  }

  void Observe(const ep2::Row& fields) const {
    *fields.Field<std::array<float, 2>>(0) = {1, 2};
    if (steps_ == 1) std::fill_n(fields.Field<int64_t>(1), 64, -1);
    if (steps_ == 0) return;
    if (mistake_ == "double observation") *fields.Field<double>(0) = 1;
    if (mistake_ == "large struct") *fields.Field<std::array<float, 3>>(0) = {};
    if (mistake_ == "index") *fields.Field<float>(2) = 1;
    if (mistake_ == "negative index") *fields.Field<float>(-1) = 1;
  }

  void Snapshot(ep2::Archive& archive) {
    archive.Field("steps", steps_);
    if (mistake_ == "growing snapshot" && steps_ > 0) archive(steps_);
    if (mistake_ == "shrinking snapshot" && steps_ == 0) archive(steps_);
  }

 private:
  std::string mistake_;
  int32_t steps_ = 0;
};

// Writes the info that Columns would not.
class WithHeight : public ep2::Columns<Drift> {
 public:
  using Columns::Columns;

  void Observe(const ep2_tile& tile, void* const* fields) const {
    Columns::Observe(tile, fields);
    std::fill_n(static_cast<float*>(fields[1]), tile.count, 7);
  }
};

const ep2::Register<WithHeight> with_height({.id = "DriftWithHeight-v0"});
const ep2::Register<ep2::Columns<Drift>> drift({.id = "Drift-v0"});
const ep2::Register<ep2::Objects<Sloppy>> sloppy({.id = "Sloppy-v0"});

}  // namespace
