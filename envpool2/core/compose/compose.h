// Tasks that are made of other tasks. Each keeps those alive, and throws if it
// cannot be made.
//
// Flat and stacked observations declare no bounds: the core reads none, and
// Python gets the spaces from Gymnasium's own functions.
#ifndef ENVPOOL2_CORE_COMPOSE_COMPOSE_H_
#define ENVPOOL2_CORE_COMPOSE_COMPOSE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "envpool2/core/task/task.h"

namespace ep2 {

using SharedTask = std::shared_ptr<Task>;

// The only way in which the core runs a task that has agents. The functions
// below take the result, and then treat each agent's observation by itself.
SharedTask JoinAgents(SharedTask task);

// A step takes the action `times` times, or until the episode ends.
SharedTask RepeatActions(SharedTask task, int32_t times);

// One field of an observation, as a stretch of the flat vector.
struct FlatPiece {
  int32_t field;
  // With an entry for each element, these make it `counts` zeros with a one at
  // its value less `starts`. If they are empty, the values are copied.
  std::vector<int64_t> starts, counts;
};

// The observation is these pieces in one vector. `dtype` must hold their values
// as NumPy's result_type does.
SharedTask FlattenObservations(SharedTask task, std::vector<FlatPiece> pieces,
                               ep2_dtype dtype);

// Each field of the observation gains a first axis with its latest values, the
// oldest first. An episode starts with copies of its first observation.
SharedTask StackFrames(SharedTask task, int32_t depth);

struct ListedTask {
  SharedTask task;
  int32_t max_episode_steps;  // 0: no limit
};

struct MixedTasks {
  SharedTask task;
  // Where its snapshots have the parameters, and then the snapshot, of the
  // env's own task.
  size_t own_state_offset;
};

// The task of a pool of exactly `num_envs` envs, in which env i runs task
// i * tasks.size() / num_envs.
MixedTasks MixTasks(std::vector<ListedTask> tasks, int32_t num_envs);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_COMPOSE_COMPOSE_H_
