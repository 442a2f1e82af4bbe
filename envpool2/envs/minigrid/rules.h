// What sets one task apart: its options, its generator and when it ends.
#ifndef ENVPOOL2_ENVS_MINIGRID_RULES_H_
#define ENVPOOL2_ENVS_MINIGRID_RULES_H_

#include <functional>
#include <memory>
#include <string>

#include "envpool2/envs/minigrid/builder.h"
#include "envpool2/envs/minigrid/options.h"
#include "envpool2/spec.h"

namespace ep2::minigrid {

struct Shape {
  int width, height;
  int max_steps;  // the option's default
  bool see_through_walls = false;
  int num_marks = 0;
  int num_actions = kDone + 1;
};

class Rules {
 public:
  virtual ~Rules() = default;

  // Starts from an empty grid, with the agent nowhere.
  virtual void Generate(Builder& level) const = 0;
  virtual Verdict Step(World& world, int action) const {
    return world.Act(action);
  }

  Shape shape{};
};

using RulesMaker = std::function<std::unique_ptr<Rules>(Spec&)>;
void AddTask(const std::string& name, RulesMaker make);

// Registers "MiniGrid-<name>", whose rules are built from a Spec and
// `defaults`. Each file of tasks calls this from the initialiser of a constant.
template <typename SomeRules>
void Add(const std::string& name, typename SomeRules::Defaults defaults) {
  AddTask(name, [=](Spec& spec) -> std::unique_ptr<Rules> {
    return std::make_unique<SomeRules>(spec, defaults);
  });
}

// For rules that only one id has.
template <typename SomeRules>
void Add(const std::string& name) {
  AddTask(name, [](Spec& spec) -> std::unique_ptr<Rules> {
    return std::make_unique<SomeRules>(spec);
  });
}

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_RULES_H_
