// Where an env is in its episode.
#ifndef ENVPOOL2_CORE_EPISODE_PROGRESS_H_
#define ENVPOOL2_CORE_EPISODE_PROGRESS_H_

#include <cstddef>
#include <cstdint>

#include "envpool2/abi.h"

namespace ep2 {

// Each is a bit, so that one OR tells which phases a run has. All but
// kNeverReset and kBroken are stored in saved states.
enum Phase : uint8_t {
  kRunning = 1,
  kEnded = 2,
  kKeepsReturn = EP2_RETURN_GOES_ON,  // only beside kEnded
  kNeverReset = 8,
  kBroken = 16,
  kFailed = 32,  // only beside kEnded: a fault has ended the episode
};

// The phases that any of these has.
uint8_t PhasesAmong(const uint8_t* phases, size_t count);

struct Progress {
  uint8_t phase;
  int32_t elapsed_step;
  double episode_return;
};

// The same, with an entry for each env.
struct ProgressArrays {
  uint8_t* phase;
  int32_t* elapsed_step;
  double* episode_return;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_PROGRESS_H_
