// What several tasks in one pool declare together, and where each of them has
// its share of that.
#ifndef ENVPOOL2_CORE_COMPOSE_MIX_PLAN_H_
#define ENVPOOL2_CORE_COMPOSE_MIX_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "envpool2/core/compose/compose.h"

namespace ep2::compose {

// A stretch that the pool's row and a task's own row both have.
struct SharedSpan {
  size_t in_pool, in_task, size;
};

// An info field that a task lacks, and that so has one value in all its rows.
struct ConstantField {
  int column;
  int32_t value;  // 0, or it fits the field's dtype
};

// A column is a field of the pool's observation or, after those, of its info.
struct MixedTask {
  SharedTask task;
  int32_t max_episode_steps;
  int32_t first_env, end_env;
  // For each of the task's own fields.
  std::vector<int> action_fields = {}, columns = {};
  std::vector<ConstantField> constants = {};
  std::vector<SharedSpan> params = {}, reset_options = {};  // in doubles
  // In bytes, from the start of the task's own snapshot. Only the writable ones
  // are in both lists.
  std::vector<SharedSpan> named_fields = {}, writable_fields = {};
  std::vector<SharedSpan> computed_fields = {};  // by their numbers
  // The pool's row of parameters, with this task's defaults.
  std::vector<double> param_defaults = {};
  size_t param_width = 0;  // of the task's own row
};

// The end of each snapshot. Before it lie copies of the named fields that all
// tasks have, and then the env's own state, padded with zeros: the parameters
// and the snapshot of its task. That has `bytes`, and starts `distance` bytes
// before the trailer.
struct StateTrailer {
  int32_t task_index, state_version, distance, bytes;

  // `end` is past the last byte of a snapshot.
  static StateTrailer Before(const uint8_t* end);
};

class MixPlan {
 public:
  MixPlan(std::vector<ListedTask> listed, int32_t num_envs);
  MixPlan(const MixPlan&) = delete;
  MixPlan& operator=(const MixPlan&) = delete;

  int32_t IndexOf(int32_t env) const {
    return static_cast<int32_t>(env * tasks.size() / num_envs);
  }
  // As errors name a task.
  std::string Name(size_t index) const;
  // Each writes a whole row of the task's own, from a row of the pool's.
  void OwnParams(const MixedTask& own, const double* shared, void* to) const;
  std::vector<double> OwnResetOptions(const MixedTask& own,
                                      const double* shared) const;

  size_t OwnSnapshotOffset(const MixedTask& own) const {
    return own_state_offset + own.param_width * sizeof(double);
  }
  // Of a snapshot that the caller gave, it may be any number.
  int32_t TaskIndexIn(const uint8_t* snapshot) const;
  // With the values that the user has set in the copies of named fields.
  void CopyOwnSnapshot(const MixedTask& own, const uint8_t* snapshot,
                       uint8_t* to) const;
  // Writes the rest of a snapshot around the task's own state.
  void CompleteSnapshot(int32_t index, uint8_t* snapshot) const;

  const int32_t num_envs;
  std::vector<MixedTask> tasks;
  std::vector<ep2_field> actions, columns, params;
  int num_observed;
  std::vector<ep2_option> reset_options;
  std::vector<ep2_state_field> named_fields, computed_fields;
  size_t own_state_offset = 0;
  size_t state_bytes = 0;  // 0 unless every task has snapshots
  int32_t frame_height = 0, frame_width = 0;  // the largest

 private:
  std::vector<int> Matched(size_t index, ep2_fields ep2_spec::* group,
                           const char* kind) const;
  void PlanInfo();
  void AddInfo(size_t index, const ep2_field& field);
  int ColumnOf(const std::string& key) const;
  int AddScalar(const std::string& key, ep2_dtype dtype);
  void PlanParams();
  void PlanResetOptions();
  void PlanState();
  void PlanComputedFields();

  std::deque<std::string> added_keys_;
  std::vector<size_t> first_with_column_;
};

}  // namespace ep2::compose

#endif  // ENVPOOL2_CORE_COMPOSE_MIX_PLAN_H_
