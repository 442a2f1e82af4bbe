// A plugin whose envs count their calls, and misbehave on request.
#include <atomic>
#include <chrono>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "envpool2/family.h"
#include "envpool2/objects.h"
#include "envpool2/random.h"

namespace {

enum Action { kIdle, kEarn, kEnd, kThrow, kSleep, kLoseLife, kNumActions };

std::atomic<int> observations{0};

class Probe {
 public:
  struct Config {
    explicit Config(ep2::Spec& spec)
        : sleep(spec.IntOption("sleep_ms", 200, 0, 100'000)) {
      spec.Observation(ep2::Box(EP2_FLOAT64, {}, {0}, {1}), "draw");
      spec.Observation(ep2::Box(EP2_INT32, {}, {0}, {1e9}), "count/steps");
      spec.Observation(ep2::Box(EP2_INT32, {}, {0}, {1e9}), "count/resets");
      spec.Action(ep2::Discrete(kNumActions));
      spec.StepInfo("action", EP2_INT64);
      spec.ResetOption("fail", 0);
      spec.Param("gain", {}, {1}, 0, 10);
      spec.Param("weights", {2}, {0, 0});
      spec.StateBytes(sizeof(State));
      spec.AddBytesPerEnv(spec.IntOption("claimed_bytes", 0, 0, 1ll << 36));
    }
    std::chrono::milliseconds sleep;
  };

  explicit Probe(const Config& config) : config_(config) {}

  void Reset(const ep2::Start& start) {
    if (start.options[0] != 0) throw std::runtime_error("reset went wrong");
    if (start.seed) state_.generator.Seed(*start.seed);
    state_.draw = state_.generator.Random();
    ++state_.resets;
  }

  ep2::Outcome Advance(const ep2::Row& row) {
    state_.action = *row.Field<int32_t>(0);
    if (state_.action == kThrow) throw std::runtime_error("step went wrong");
    if (state_.action == kSleep) std::this_thread::sleep_for(config_.sleep);
    state_.draw = state_.generator.Random();
    ++state_.steps;
    if (state_.action == kLoseLife) {
      return {0, EP2_TERMINATED | EP2_RETURN_GOES_ON};
    }
    return {state_.action == kEarn ? gain_ : 0,
            static_cast<uint8_t>(state_.action == kEnd ? EP2_TERMINATED : 0)};
  }

  void Observe(const ep2::Row& row) const {
    ++observations;
    *row.Field<double>(0) = state_.draw;
    *row.Field<int32_t>(1) = state_.steps;
    *row.Field<int32_t>(2) = state_.resets;
    *row.Field<int64_t>(3) = state_.action;
  }

  void Save(uint8_t* to) const { std::memcpy(to, &state_, sizeof(State)); }
  void Load(const uint8_t* from) { std::memcpy(&state_, from, sizeof(State)); }
  void SetParams(const double* values) { gain_ = values[0]; }

 private:
  struct State {
    ep2::Pcg64 generator;
    double draw = 0;
    int64_t steps = 0, resets = 0, action = 0;
  };
  const Config& config_;
  State state_;
  double gain_ = 1;
};

const ep2::Register<ep2::Objects<Probe>> probe({"Probe-v0"});

}  // namespace

// How often any env was observed since the last call.
extern "C" int take_observations() { return observations.exchange(0); }
