// What sets one task apart: its options, its generator and when it ends.
#ifndef ENVPOOL2_ENVS_MINIGRID_TASK_H_
#define ENVPOOL2_ENVS_MINIGRID_TASK_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "envpool2/envs/minigrid/builder.h"
#include "envpool2/spec.h"

namespace ep2::minigrid {

inline constexpr int kMaxSide = 255;  // a snapshot has one byte a coordinate

struct Shape {
  int width, height;
  int max_steps;  // the option's default
  bool see_through_walls = false;
  int num_marks = 0;
  int num_actions = kDone + 1;
};

class Task {
 public:
  virtual ~Task() = default;

  // Starts from an empty grid, with the agent nowhere.
  virtual void Generate(Builder& level) const = 0;
  virtual Verdict Step(World& world, int action) const {
    return world.Act(action);
  }

  Shape shape{};
};

using TaskMaker = std::function<std::unique_ptr<Task>(Spec&)>;
void AddTask(const std::string& name, TaskMaker make);

// Registers "MiniGrid-<name>". The task is built from a Spec and `defaults`.
template <typename SomeTask, typename... Defaults>
void Add(const std::string& name, Defaults... defaults) {
  AddTask(name, [=](Spec& spec) -> std::unique_ptr<Task> {
    return std::make_unique<SomeTask>(spec, defaults...);
  });
}

// Each file of tasks has one of these.
void AddNavigationTasks();
void AddObjectTasks();
void AddDoorTasks();
void AddMultiRoomTasks();
void AddRoomGridTasks();

inline int SizeOption(Spec& spec, const char* name, int value, int least) {
  return static_cast<int>(spec.IntOption(name, value, least, kMaxSide));
}
int OddSizeOption(Spec& spec, const char* name, int value, int least,
                  int most = kMaxSide);

// The text "x,y" of a point in `allowed`, or "" for none.
std::optional<Point> PointOption(Spec& spec, const char* name,
                                 std::optional<Point> value, Area allowed);

// One of `choices`, by its name.
Type TypeOption(Spec& spec, const char* name, Type value,
                std::initializer_list<Type> choices);

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_TASK_H_
