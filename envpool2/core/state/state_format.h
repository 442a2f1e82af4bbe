// A saved state: a header, the env's parameters, then the simulator's bytes.
// Rows are users' data: docs/state.md has the format, which changes only with
// a new version and a migration.
#ifndef ENVPOOL2_CORE_STATE_STATE_FORMAT_H_
#define ENVPOOL2_CORE_STATE_STATE_FORMAT_H_

#include <cstddef>
#include <cstdint>

#include "envpool2/core/episode/progress.h"
#include "envpool2/core/task/settings.h"
#include "envpool2/core/task/task.h"

namespace ep2 {

class StateFormat {
 public:
  static constexpr size_t kHeaderBytes = 48;

  // 0 for a task without snapshots.
  static size_t RowBytesOf(const Task& task);

  StateFormat(const Task& task, const PoolSettings& settings);

  size_t row_bytes() const { return row_bytes_; }
  size_t simulator_offset() const {
    return row_bytes_ - task_.spec().state_bytes;
  }
  void RequireSnapshots() const;

  // Writes the header of a row whose other parts are in place.
  void Seal(const Progress& progress, uint8_t* row) const;
  // Throws the cause unless this pool can load row `index`, of that size.
  void Check(const uint8_t* row, size_t bytes, int32_t index) const;
  static Progress ProgressOf(const uint8_t* row);

 private:
  const Task& task_;
  const PoolSettings settings_;
  const uint32_t task_digest_;
  const size_t row_bytes_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_STATE_STATE_FORMAT_H_
