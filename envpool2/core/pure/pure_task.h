// What is constant about a pure env, and the arrays of one call on it.
#ifndef ENVPOOL2_CORE_PURE_PURE_TASK_H_
#define ENVPOOL2_CORE_PURE_PURE_TASK_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "envpool2/core/episode/actions.h"
#include "envpool2/core/episode/fields.h"
#include "envpool2/core/episode/params.h"
#include "envpool2/core/state/state_format.h"
#include "envpool2/core/task/result_layout.h"
#include "envpool2/core/task/settings.h"
#include "envpool2/core/task/task.h"

namespace ep2 {

struct PureTask {
  // Throws for a task without snapshots.
  PureTask(std::shared_ptr<const Task> task, const PoolSettings& settings);

  const std::shared_ptr<const Task> task;
  const PoolSettings settings;
  const StateFormat format;
  // Only a step has a final view.
  const ResultLayout step_layout, view_layout;
  // Of the two rows of a state. Both are whole 8-byte words.
  const size_t body_bytes, params_bytes;
  // The most envs that a thread has loaded at once.
  const int32_t tile_rows;
};

// Compiled programs hold these values, so they never change.
enum class PureOperation : uint32_t {
  kReset,
  kStep,
  kObserve,
  kReseed,
  kSetParams,
  kToRows,
  kFromRows,
  kGetFields,
  kSetFields,
};
inline constexpr size_t kNumPureOperations = 9;

// Each array has `rows` rows. Those that the operation does not use are null.
struct PureCall {
  PureOperation operation;
  int32_t rows = 0;

  const uint8_t* bodies = nullptr;
  const uint8_t* params = nullptr;
  const ep2_seed* seeds = nullptr;
  const ActionArray* actions = nullptr;
  const ParamArray* new_params = nullptr;
  const FieldArrays* fields = nullptr;  // to fill, or to set
  const uint8_t* stored = nullptr;      // rows of the stored format
  size_t stored_bytes = 0;              // of each

  uint8_t* next_bodies = nullptr;  // may be `bodies` itself
  uint8_t* next_params = nullptr;
  uint8_t* next_stored = nullptr;
  uint8_t* failed = nullptr;
  // A null array is a column that the caller does not want.
  Results results{};
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_PURE_PURE_TASK_H_
