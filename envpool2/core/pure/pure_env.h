// Spreads the calls of a pure env over the threads. Any number may run at once.
//
// A compiled program names its env by a key that the options decide, and may
// run at any time. So an env, once made, lasts as long as the process; making
// it again finds the first.
#ifndef ENVPOOL2_CORE_PURE_PURE_ENV_H_
#define ENVPOOL2_CORE_PURE_PURE_ENV_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "envpool2/core/buffers.h"
#include "envpool2/core/pure/pure_task.h"
#include "envpool2/core/pure/slots.h"
#include "envpool2/core/threads/cost_meter.h"
#include "envpool2/core/threads/scheduler.h"

namespace ep2 {

class PureEnv {
 public:
  static PureEnv& Make(uint64_t key, std::shared_ptr<const Task> task,
                       const PoolSettings& settings);
  // Throws if this process has made no such env.
  static PureEnv& Find(uint64_t key);

  const PureTask& pure() const { return pure_; }

  // Throws only if it is interrupted, or if slots cannot be made. Every other
  // fault is in the results.
  void Run(const PureCall& call, InterruptCheck interrupted = nullptr);

 private:
  // Where a thread leaves its slots between pieces. Threads that share a shelf
  // may find it empty, and then make slots anew.
  struct alignas(kAlignment) Shelf {
    std::atomic<Slots*> slots{nullptr};
  };
  static constexpr int kShelves = 256;

  PureEnv(std::shared_ptr<const Task> task, const PoolSettings& settings,
          Scheduler& scheduler);
  void RunRows(const PureCall& call, int32_t begin, int32_t end);

  const PureTask pure_;
  Scheduler& scheduler_;
  CostMeter costs_[kNumPureOperations];
  Shelf shelves_[kShelves];
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_PURE_PURE_ENV_H_
