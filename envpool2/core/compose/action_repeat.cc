// action_repeat: several steps of a task in one. Only the last is observed.
#include <algorithm>
#include <memory>
#include <utility>

#include "envpool2/core/compose/composite.h"
#include "envpool2/core/compose/inner_tile.h"
#include "envpool2/core/hot_loop.h"

namespace ep2 {
namespace compose {
namespace {

EP2_HOT_LOOP void AddLive(const uint8_t* __restrict live,
                          const double* __restrict values, int rows,
                          double* __restrict sums) {
  for (int i = 0; i < rows; ++i) {
    const double value = values[i];
    sums[i] += live[i] ? value : 0.0;
  }
}

// Keeps the endings of the live rows. If `repeats`, those whose episodes go on
// stay live, and their step is counted. Returns whether any does.
EP2_HOT_LOOP bool KeepGoing(bool repeats, const uint8_t* __restrict ending,
                            const uint8_t* __restrict failed, int32_t limit,
                            int rows, uint8_t* __restrict live,
                            uint8_t* __restrict last_ending,
                            int32_t* __restrict elapsed) {
  constexpr uint8_t kEnds = EP2_TERMINATED | EP2_TRUNCATED;
  uint8_t any = 0;
  for (int i = 0; i < rows; ++i) {
    last_ending[i] = (last_ending[i] & (live[i] - 1)) | (ending[i] & -live[i]);
    const uint8_t stops = (ending[i] & kEnds) | failed[i];
    live[i] &= repeats & (stops == 0) & (elapsed[i] < limit - 1);
    elapsed[i] += live[i];
    any |= live[i];
  }
  return any;
}

void FailLive(const ep2_tile& tile, const uint8_t* live) {
  for (int row = 0; row < tile.count; ++row) {
    if (live[row]) tile.fail(&tile, ep2_slot_of(&tile, row), "interrupted");
  }
}

class RepeatingEnvs final : public TaskEnvs {
 public:
  RepeatingEnvs(const Task& task, int32_t num_envs, int32_t times)
      : TaskEnvs(task, num_envs), times_(times) {}

  void Advance(const ep2_tile& tile, const ep2_advance_args& args,
               StepCounts steps) override {
    const int rows = tile.count;
    const bool shaped = task().spec().shapes_reward;
    uint8_t live[EP2_MAX_TILE], ending[EP2_MAX_TILE], failed[EP2_MAX_TILE];
    double reward[EP2_MAX_TILE], raw_reward[EP2_MAX_TILE];
    std::copy_n(args.live, rows, live);
    for (uint8_t* flags : {ending, failed, args.ending}) {
      std::fill_n(flags, rows, 0);
    }
    for (double* values : {reward, raw_reward, args.reward, args.raw_reward}) {
      std::fill_n(values, rows, 0);
    }
    const InnerTile inner(tile, {tile.first, 0, rows, tile.slots}, failed);
    const ep2_advance_args once{live, args.action, reward, raw_reward, ending};
    int32_t left = times_;
    do {
      if (left < times_ && tile.interrupted()) return FailLive(tile, live);
      TaskEnvs::Advance(inner.get(), once, steps);
      AddLive(live, reward, rows, args.reward);
      if (shaped) AddLive(live, raw_reward, rows, args.raw_reward);
    } while (KeepGoing(/*repeats=*/--left > 0, ending, failed, steps.limit,
                       rows, live, args.ending, steps.elapsed));
  }

 private:
  const int32_t times_;
};

class ActionRepeat final : public Decorator {
 public:
  ActionRepeat(SharedTask task, int32_t times)
      : Decorator(std::move(task)), times_(times) {}

 private:
  std::unique_ptr<Envs> Create(int32_t num_envs) const override {
    return std::make_unique<RepeatingEnvs>(inner(), num_envs, times_);
  }

  const int32_t times_;
};

}  // namespace
}  // namespace compose

SharedTask RepeatActions(SharedTask task, int32_t times) {
  return compose::Composite::Finish(
      std::make_shared<compose::ActionRepeat>(std::move(task), times));
}

}  // namespace ep2
