// The only file that includes family.h, which takes long to compile.
#include "envpool2/envs/mujoco/registration.h"

#include <deque>
#include <string>
#include <string_view>

#include "envpool2/envs/mujoco/env.h"
#include "envpool2/family.h"

namespace ep2::mujoco {
namespace {

std::vector<Scenario> Scenarios() {
  return {
      {"Ant", "Ant", "2x4"},
      {"HalfCheetah", "HalfCheetah", "2x3"},
      {"Hopper", "Hopper", "3x1"},
      {"Humanoid", "Humanoid", "9|8"},
      {"HumanoidStandup", "HumanoidStandup", "9|8"},
      {"InvertedDoublePendulum", "InvertedDoublePendulum"},
      {"InvertedPendulum", "InvertedPendulum"},
      {"ManySegmentAnt", "Ant", "2x3", true},
      {"ManySegmentSwimmer", "Swimmer", "10x2", true},
      {"Pusher", "Pusher", "3p"},
      {"Reacher", "Reacher", "2x1"},
      {"Swimmer", "Swimmer", "2x1"},
      {"Walker2d", "Walker2d", "2x3"},
  };
}

}  // namespace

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
        recipe, version, std::optional<Scenario>());
  }
  for (const Scenario& scenario : Scenarios()) {
    if (std::string_view(scenario.task) != recipe.name) continue;
    all.emplace_back(
        TaskFacts{
            .id = std::string("MaMuJoCo/") + scenario.name,
            .max_episode_steps = recipe.max_episode_steps,
            .attributes = {{"multi_agent", true},
                           {"task", recipe.name + std::string("-v5")},
                           {"agent_conf", scenario.usual_agent_conf}},
        },
        recipe, 5, std::optional(scenario));
  }
}

}  // namespace ep2::mujoco
