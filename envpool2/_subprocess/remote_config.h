// What pool.py tells the task about its workers and their shared memory.
#ifndef ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_
#define ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "envpool2/spec.h"

namespace ep2 {

// records.py decides the layout of a record and the numbers of the commands,
// and says what each means.
struct RemoteConfig {
  explicit RemoteConfig(Spec& spec);

  // Where a member lies in an env's record.
  struct Place {
    size_t offset, bytes;
  };
  struct Head {
    Place command, seed, options_bytes, reward, terminated, truncated;
  };
  struct Commands {
    uint8_t none, step, reset, reset_with_seed;
  };

  Head head;
  Commands commands;
  std::vector<Place> action, observed;
  size_t record_bytes;
  // Descriptors that are open until the envs are made.
  int memory;
  std::vector<std::array<int, 3>> channels;
};

}  // namespace ep2

#endif  // ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_
