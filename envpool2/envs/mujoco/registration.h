// Makes a task known. Each task's file ends with one static RegisterTask, so a
// new task needs no line anywhere else.
#ifndef ENVPOOL2_ENVS_MUJOCO_REGISTRATION_H_
#define ENVPOOL2_ENVS_MUJOCO_REGISTRATION_H_

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "envpool2/envs/mujoco/rules.h"

namespace ep2::mujoco {

// Reads the task's options, and checks that the model suits it.
using MakeRules =
    std::function<std::unique_ptr<Rules>(Options, const mjModel&)>;

template <typename TaskRules, typename... Arguments>
MakeRules Make(Arguments... arguments) {
  return [=](Options options, const mjModel& model) -> std::unique_ptr<Rules> {
    return std::make_unique<TaskRules>(options, model, arguments...);
  };
}

// One of MaMuJoCo's, whose id is "MaMuJoCo/<name>".
struct Scenario {
  const char* name;
  const char* task;  // a Recipe's name
  OptionValue usual_agent_conf = {};
  // Whether Python writes a model for it, in place of the task's.
  bool has_segments = false;
};

struct Recipe {
  // The ids are "<name>-v<version>".
  const char* name;
  std::vector<int> versions;
  MakeRules rules;
  const char* xml_file;               // among Gymnasium's models
  const char* v4_xml_file = nullptr;  // if version 4 has another
  bool v4_takes_xml_file = false;     // as an option
  int frame_skip;
  int max_episode_steps;
  std::optional<double> reward_threshold = std::nullopt;
};

struct RegisterTask {
  explicit RegisterTask(const Recipe& recipe);
};

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_REGISTRATION_H_
