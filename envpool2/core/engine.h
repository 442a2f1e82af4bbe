// What an open pool owns: it spreads checked calls over the threads.
#ifndef ENVPOOL2_CORE_ENGINE_H_
#define ENVPOOL2_CORE_ENGINE_H_

#include <cstdint>
#include <vector>

#include "envpool2/core/cost_meter.h"
#include "envpool2/core/episodes.h"
#include "envpool2/core/flights.h"
#include "envpool2/core/scheduler.h"

namespace ep2 {

struct PoolSettings {
  int32_t num_envs = 1;
  int32_t batch_size = 1;
  int num_threads = 1;
  std::vector<int> cpus;          // to pin the workers to
  int32_t max_episode_steps = 0;  // 0: no limit
  Autoreset autoreset = Autoreset::kNextStep;
};

class Engine {
 public:
  Engine(const Task& task, const Layout& layout, const PoolSettings& settings,
         const Seeds& first_seeds);

  Episodes& episodes() { return episodes_; }
  Flights& flights() { return flights_; }

  // Each returns when all rows are written, and throws the envs that failed.
  void Reset(const Selection& selection, const ResetRequest& request,
             Results results, InterruptCheck interrupted);
  void Step(const Selection& selection, const uint8_t* mask, Results results,
            InterruptCheck interrupted);

  // Starts steps or resets whose results go to flights().
  void Launch(const Selection& selection, bool reset);

 private:
  template <typename OnTile>
  void Spread(const Selection& selection, const uint8_t* mask, CostMeter& cost,
              InterruptCheck interrupted, OnTile on_tile);
  Failures PerformFlight(Run run, bool reset, Results results);

  const bool steady_cost_;
  Episodes episodes_;
  Flights flights_;
  CostMeter step_cost_, reset_cost_;
  Scheduler scheduler_;  // Last, so that its threads stop first.
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_ENGINE_H_
