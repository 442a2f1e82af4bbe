// What the envs of a call held before it, so that it can be undone if the task
// refuses one of its rows.
#ifndef ENVPOOL2_CORE_EPISODE_BACKUP_H_
#define ENVPOOL2_CORE_EPISODE_BACKUP_H_

#include <cstddef>
#include <cstdint>

#include "envpool2/core/buffers.h"
#include "envpool2/core/episode/progress.h"

namespace ep2 {

// Has an entry for each row of the call. Threads may fill different rows.
class Backup {
 public:
  // Of each row. A backup for a change of parameters has only those.
  struct Bytes {
    size_t params, snapshot = 0, observation = 0;
  };
  struct Entry {
    bool is_taken;  // If not, the call has left the env alone.
    bool has_snapshot, is_seeded;
    Progress progress;
  };

  Backup(int32_t rows, Bytes bytes)
      : bytes_(bytes), entries_(rows), block_(rows * stride()) {}

  const Bytes& bytes() const { return bytes_; }
  size_t stride() const {
    return bytes_.params + bytes_.snapshot + bytes_.observation;
  }

  Entry& entry(int32_t row) const { return entries_[row]; }
  uint8_t* params(int32_t row) const {
    return reinterpret_cast<uint8_t*>(block_.data()) + row * stride();
  }
  uint8_t* snapshot(int32_t row) const { return params(row) + bytes_.params; }
  uint8_t* observation(int32_t row) const {
    return snapshot(row) + bytes_.snapshot;
  }

 private:
  const Bytes bytes_;
  Array<Entry> entries_;
  Block block_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_BACKUP_H_
