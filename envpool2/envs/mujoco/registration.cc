// The only file that includes family.h, which takes long to compile.
#include "envpool2/envs/mujoco/registration.h"

#include <deque>
#include <string>

#include "envpool2/envs/mujoco/env.h"
#include "envpool2/family.h"

namespace ep2::mujoco {

RegisterTask::RegisterTask(const Recipe& recipe) {
  // Never freed, since a daemon thread may still step when the process exits.
  static auto& all = *new std::deque<Register<Envs>>;
  for (const int version : recipe.versions) {
    all.emplace_back(
        TaskFacts{
            .id = recipe.name + ("-v" + std::to_string(version)),
            .max_episode_steps = recipe.max_episode_steps,
            .reward_threshold = recipe.reward_threshold.value_or(kNoThreshold),
        },
        recipe, version);
  }
}

}  // namespace ep2::mujoco
