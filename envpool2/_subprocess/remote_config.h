// What launch.py tells the task about its workers and their shared memory.
#ifndef ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_
#define ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_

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
    uint8_t none, step, reset, reset_with_seed, save, load, reseed;
  };

  Head head;
  Commands commands;
  std::vector<Place> action, observed;
  // The memory has all records, and then all states.
  size_t record_bytes, state_bytes;
  // Descriptors that are open until the envs are made.
  int memory;
  std::vector<int> channels;
};

}  // namespace ep2

#endif  // ENVPOOL2_SUBPROCESS_REMOTE_CONFIG_H_
