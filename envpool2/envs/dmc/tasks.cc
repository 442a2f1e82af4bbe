// Exports the tasks of all domains.
#include <cmath>
#include <deque>

#include "envpool2/envs/dmc/env.h"
#include "envpool2/family.h"

namespace ep2::dmc {
namespace {

// At the default time_limit and frame_skip.
constexpr int kEpisodeSteps = 1000;

const auto registered = [] {
  std::deque<Register<Objects<Env>>> all;
  for (ListTasks* list :
       {ArmTasks, DogTasks, HumanoidTasks, LqrTasks, PlanarWalkerTasks,
        QuadrupedTasks, ReachingTasks, SwimmingTasks, SwingingTasks}) {
    for (const Recipe& recipe : list()) {
      const int steps = std::isinf(recipe.time_limit) ? 0 : kEpisodeSteps;
      all.emplace_back(TaskFacts{recipe.id + "-v1", steps}, recipe);
    }
  }
  return all;
}();

}  // namespace
}  // namespace ep2::dmc
