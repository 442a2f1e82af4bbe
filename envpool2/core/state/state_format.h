// A saved state: a header, the env's parameters, then the simulator's snapshot.
// Rows are users' data: docs/reference/stored-format.md has the format, and
// every version of it that was ever released must go on loading.
#ifndef ENVPOOL2_CORE_STATE_STATE_FORMAT_H_
#define ENVPOOL2_CORE_STATE_STATE_FORMAT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "envpool2/core/episode/progress.h"
#include "envpool2/core/task/settings.h"
#include "envpool2/core/task/task.h"

namespace ep2 {

class StateFormat {
 public:
  static constexpr size_t kHeaderBytes = 48;

  // 0 for a task without snapshots.
  static size_t RowBytesOf(const Task& task);
  static size_t SnapshotOffsetOf(const Task& task);

  StateFormat(const Task& task, const PoolSettings& settings);

  size_t row_bytes() const { return row_bytes_; }
  size_t snapshot_offset() const {
    return row_bytes_ - task_.spec().state_bytes;
  }
  void RequireSnapshots() const;

  // Writes the header of a row whose other parts are in place.
  void Seal(const Progress& progress, uint8_t* row) const;
  static Progress ProgressOf(const uint8_t* row);

  // Throws the cause unless this pool can load all `count` rows, of `bytes`
  // each. Returns them with today's layout: `rows` itself, or, if one was of an
  // earlier version of the task, copies in `upgraded`. It reads only the rows
  // that `mask` lets through.
  const uint8_t* Accept(const uint8_t* rows, size_t bytes, int32_t count,
                        std::vector<uint8_t>& upgraded,
                        const uint8_t* mask = nullptr) const;

 private:
  // Returns whether the row is of the task's present version.
  bool Check(const uint8_t* row, size_t bytes, int32_t index) const;
  void Upgrade(const uint8_t* row, size_t bytes, int32_t index,
               uint8_t* to) const;

  const Task& task_;
  const PoolSettings settings_;
  const uint32_t task_digest_;
  const size_t row_bytes_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_STATE_STATE_FORMAT_H_
