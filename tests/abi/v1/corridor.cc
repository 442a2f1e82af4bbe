// A C++ env in one file: walk to the end of a slippery corridor.
// docs/custom-envs.md has the command that builds it.
#include <cstring>

#include "envpool2/family.h"
#include "envpool2/objects.h"
#include "envpool2/random.h"

class Corridor {
 public:
  // Declares the task. All envs of a pool share it.
  struct Config {
    explicit Config(ep2::Spec& spec)
        : length(spec.IntOption("length", 10, 1, 1000)) {
      spec.Observation(ep2::Box(EP2_FLOAT32, {1}, {0}, {1}));
      spec.Action(ep2::Discrete(2));
      spec.Info("position", EP2_INT64);
      spec.Param("slip", {}, {kSlip}, 0, 1);
      spec.StateBytes(sizeof(State));
    }
    int64_t length;
  };

  explicit Corridor(const Config& config) : length_(config.length) {}

  void Reset(const ep2::Start& start) {
    if (start.seed) state_.generator.Seed(*start.seed);
    state_.position = 0;
  }

  ep2::Outcome Advance(const ep2::Row& action) {
    const bool slips = state_.generator.Random() < slip_;
    const bool forward = (*action.Field<int32_t>(0) == 1) != slips;
    state_.position += forward ? 1 : state_.position > 0 ? -1 : 0;
    if (state_.position >= length_) return {1, EP2_TERMINATED};
    return {-0.01};
  }

  void Observe(const ep2::Row& fields) const {
    *fields.Field<float>(0) = static_cast<float>(state_.position) / length_;
    *fields.Field<int64_t>(1) = state_.position;
  }

  // Optional, with StateBytes and Param above.
  void Save(uint8_t* to) const { std::memcpy(to, &state_, sizeof(State)); }
  void Load(const uint8_t* from) { std::memcpy(&state_, from, sizeof(State)); }
  void SetParams(const double* values) { slip_ = values[0]; }

 private:
  static constexpr double kSlip = 0.1;
  struct State {
    ep2::Pcg64 generator;
    int64_t position = 0;
    int64_t padding = 0;  // A snapshot must have no undefined byte.
  };
  State state_;
  int64_t length_;
  double slip_ = kSlip;
};

const ep2::Register<ep2::Objects<Corridor>> corridor({"Corridor-v0", 100});
