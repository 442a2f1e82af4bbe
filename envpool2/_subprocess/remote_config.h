// What pool.py tells the task about its workers and their shared memory.
#ifndef ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_
#define ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_

#include <array>
#include <cstddef>
#include <vector>

#include "envpool2/spec.h"

namespace ep2 {

struct RemoteConfig {
  explicit RemoteConfig(Spec& spec);

  // Where a field lies in an env's record.
  struct Place {
    size_t offset, bytes;
  };
  std::vector<Place> action, observed;
  size_t record_bytes;
  // Descriptors that are open until the envs are made.
  int memory;
  std::vector<std::array<int, 3>> channels;
};

}  // namespace ep2

#endif  // ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_
