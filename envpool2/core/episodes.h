// Runs episodes a tile at a time: time limits, autoreset, returns, failures.
// Calls on different envs may overlap.
#ifndef ENVPOOL2_CORE_EPISODES_H_
#define ENVPOOL2_CORE_EPISODES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "envpool2/core/actions.h"
#include "envpool2/core/buffers.h"
#include "envpool2/core/layout.h"
#include "envpool2/core/seeds.h"
#include "envpool2/core/selection.h"
#include "envpool2/core/task.h"

namespace ep2 {

struct Failure {
  int32_t env;
  std::string message;
};
using Failures = std::vector<Failure>;

// Names the envs and says how to go on.
[[noreturn]] void ThrowFailures(Failures failures);

// Masks have one byte per row of the call, 0 or 1; null lets all through.
struct ResetRequest {
  const uint8_t* mask = nullptr;
  Seeds seeds;
  const std::vector<double>* options = nullptr;  // null: the defaults
};

class Episodes {
 public:
  static constexpr int64_t kBytesPerEnv = 16;

  // `max_steps` 0 means no time limit.
  Episodes(const Task& task, const Layout& layout, int32_t num_envs,
           int32_t max_steps, const Seeds& first_seeds);

  // Each throws if some env is in no state for the call.
  void RequireSteppable(const Selection& selection, const uint8_t* mask) const;
  void RequireResettable(const Selection& selection, const uint8_t* mask) const;

  // Runs are at most EP2_MAX_TILE long.
  Failures Step(Run run, const uint8_t* mask, Results results);
  Failures Reset(Run run, const ResetRequest& request, Results results);

  // The caller will not see what a call did, so its envs need a reset.
  void Abandon(const Selection& selection, const uint8_t* mask);

  ActionTable& actions() { return actions_; }
  Seeder& seeder() { return seeder_; }

 private:
  class Tile;

  Failures OutOfMemory(Run run);

  const Task& task_;
  const Layout& layout_;
  const int32_t max_steps_;
  Task::Envs envs_;
  ActionTable actions_;
  Seeder seeder_;
  Array<uint8_t> phases_;
  Array<int32_t> elapsed_;
  Array<double> returns_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODES_H_
