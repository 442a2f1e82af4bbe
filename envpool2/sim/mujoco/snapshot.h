// The parts of a snapshot, back to back with no padding.
#ifndef ENVPOOL2_SIM_MUJOCO_SNAPSHOT_H_
#define ENVPOOL2_SIM_MUJOCO_SNAPSHOT_H_

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace ep2::physics {

// See HasPlainState. Each step overwrites the controls, and no task sets the
// other inputs.
inline constexpr int kStateParts = mjSTATE_TIME | mjSTATE_QPOS | mjSTATE_QVEL |
                                   mjSTATE_ACT | mjSTATE_WARMSTART;

class SnapshotWriter {
 public:
  explicit SnapshotWriter(uint8_t* bytes) : next_(bytes) {}

  template <typename T>
  SnapshotWriter& Write(const T& value) {
    static_assert(std::has_unique_object_representations_v<T>);
    return Write(&value, sizeof(T));
  }

  SnapshotWriter& Write(const std::vector<double>& values) {
    return Write(values.data(), values.size() * sizeof(double));
  }

 private:
  SnapshotWriter& Write(const void* from, size_t bytes) {
    next_ = std::copy_n(static_cast<const uint8_t*>(from), bytes, next_);
    return *this;
  }

  uint8_t* next_;
};

class SnapshotReader {
 public:
  explicit SnapshotReader(const uint8_t* bytes) : next_(bytes) {}

  template <typename T>
  SnapshotReader& Read(T& value) {
    return Read(&value, sizeof(T));
  }

  SnapshotReader& Read(std::vector<double>& values) {
    return Read(values.data(), values.size() * sizeof(double));
  }

 private:
  SnapshotReader& Read(void* to, size_t bytes) {
    std::copy_n(next_, bytes, static_cast<uint8_t*>(to));
    next_ += bytes;
    return *this;
  }

  const uint8_t* next_;
};

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_SNAPSHOT_H_
