// The ids of the family, with each task's model and episode length.
#include <deque>
#include <string>

#include "envpool2/envs/mujoco/env.h"
#include "envpool2/family.h"

namespace ep2::mujoco {
namespace {

struct Task {
  const char* name;
  MakeRules* make_rules;
  const char* v4_model;  // null: Gymnasium no longer runs version 4
  const char* v5_model;
  int frame_skip;
  int max_episode_steps;
  double reward_threshold;
};

constexpr Task kTasks[] = {
    {"Ant", Ant, "ant.xml", "ant.xml", 5, 1000, 6000},
    {"HalfCheetah", HalfCheetah, "half_cheetah.xml", "half_cheetah.xml", 5,
     1000, 4800},
    {"Hopper", Hopper, "hopper.xml", "hopper.xml", 4, 1000, 3800},
    {"Humanoid", Humanoid, "humanoid.xml", "humanoid.xml", 5, 1000,
     kNoThreshold},
    {"HumanoidStandup", HumanoidStandup, "humanoidstandup.xml",
     "humanoidstandup.xml", 5, 1000, kNoThreshold},
    {"InvertedDoublePendulum", InvertedDoublePendulum,
     "inverted_double_pendulum.xml", "inverted_double_pendulum.xml", 5, 1000,
     9100},
    {"InvertedPendulum", InvertedPendulum, "inverted_pendulum.xml",
     "inverted_pendulum.xml", 2, 1000, 950},
    {"Pusher", Pusher, nullptr, "pusher_v5.xml", 5, 100, 0},
    {"Reacher", Reacher, "reacher.xml", "reacher.xml", 2, 50, -3.75},
    {"Swimmer", Swimmer, "swimmer.xml", "swimmer.xml", 4, 1000, 360},
    {"Walker2d", Walker2d, "walker2d.xml", "walker2d_v5.xml", 4, 1000,
     kNoThreshold},
};

const auto registered = [] {
  std::deque<Register<Objects<Env>>> all;
  for (const Task& task : kTasks) {
    for (int version : {4, 5}) {
      const char* model = version == 4 ? task.v4_model : task.v5_model;
      if (!model) continue;
      all.emplace_back(TaskFacts{task.name + ("-v" + std::to_string(version)),
                                 task.max_episode_steps, task.reward_threshold},
                       Recipe{task.make_rules, version, model, task.frame_skip,
                              task.make_rules == Ant});
    }
  }
  return all;
}();

}  // namespace
}  // namespace ep2::mujoco
