// A task is its scene and its reward. All else is in env.h.
#ifndef ENVPOOL2_ENVS_METAWORLD_TASK_H_
#define ENVPOOL2_ENVS_METAWORLD_TASK_H_

#include <optional>
#include <vector>

#include "envpool2/envs/metaworld/amount.h"
#include "envpool2/envs/metaworld/geometry.h"
#include "envpool2/envs/metaworld/world.h"

namespace ep2::metaworld {

// The random numbers that make one of a task's goals.
struct Draw {
  Vec3 object, goal;
};

// What an episode remembers of its start.
struct Episode {
  Vec3 target;
  // Where things were, as far as the reward asks. `tool` is a second point.
  Vec3 grip, object, tool;
  // The object's distance from the target, for the tasks that keep it.
  double first_gap = 0;
};

// What is observed of the objects.
struct Sight {
  Vec3 object;
  Quat quat = {};
  Vec3 second = {};
  Quat second_quat = {};
};

// What a step has led to.
struct Moment : Sight {
  double FromGrip() const { return Distance(object, grip); }
  double FromTarget() const { return Distance(object, episode.target); }
  double FirstFromTarget() const {
    return Distance(episode.object, episode.target);
  }
  bool IsLifted(double by) const { return object.z - by > episode.object.z; }

  const World& world;
  Episode& episode;
  Vec3 hand, grip;
  double opening;  // of the gripper, from 0 to 1
  float squeeze;   // the action's last number
};

// The reward, and the info under the reference's names. What these mean differs
// between tasks.
struct Score {
  Amount reward;
  bool success;
  Amount near_object;
  bool grasp_success;
  Amount grasp_reward;
  double in_place_reward;
  double obj_to_target;
};

// A body without joints that each goal puts elsewhere.
struct Fixture {
  Vec3 Place(const Draw& draw) const {
    return anchor ? draw.*anchor + offset : offset;
  }

  const char* body = nullptr;
  Vec3 Draw::* anchor = &Draw::object;
  Vec3 offset = {};
};

// A site that shows the target in pictures.
struct Marker {
  const char* site = nullptr;
  Vec3 offset = {};
};

inline constexpr Vec3 kHandOverTable{0, 0.6, 0.2}, kHandDrawnBack{0, 0.4, 0.2};
inline constexpr Vec3 kHandOverTable32 = Rounded(0, 0.6, 0.2),
                      kHandDrawnBack32 = Rounded(0, 0.4, 0.2);
inline constexpr Range kUsualReach{{-0.5, 0.4, 0.05}, {0.5, 1, 0.5}};
inline constexpr Range kDeepReach{{-0.5, 0.4, -0.15}, kUsualReach.high};

struct Task {
  const char* name;
  const char* file;  // of the model, without its folder and extension
  // Where the hand starts, and where actions can take it.
  Vec3 hand = kHandOverTable;
  Range reach = kUsualReach;

  // A draw is uniform in these. It is repeated until, seen from above, the
  // object lies this far `apart` from the goal, or from a `fixed_target`.
  Range objects;
  std::optional<Range> goals = {};
  double apart = 0;
  std::optional<Vec3> fixed_target = {};
  // A step's observation clips the target to this, or else to `goals`, or else
  // to `reach`.
  std::optional<Range> shown = {};

  Fixture fixture = {};
  Marker marker = {"goal"};

  Sight (*look)(const World&);
  // Is called once the fixture is in place and the arm has settled. The
  // episode's object and target begin as those of the draw.
  void (*start)(World&, Episode&);
  Score (*score)(const Moment&);
};

// Each is a file of tasks.
std::vector<Task> ButtonTasks();
std::vector<Task> CarryingTasks();
std::vector<Task> MechanismTasks();
std::vector<Task> PushingTasks();
std::vector<Task> ToolTasks();

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_TASK_H_
