// A pure env's state is two rows of bytes: its parameters, and a body that has
// a head and then the task's snapshot. Neither is a stored format. A caller can
// hand in any bytes, so nothing in them is trusted.
#ifndef ENVPOOL2_CORE_PURE_PURE_STATE_H_
#define ENVPOOL2_CORE_PURE_PURE_STATE_H_

#include <cstdint>
#include <cstring>

#include "envpool2/core/episode/progress.h"

namespace ep2 {

struct StateHead {
  double episode_return;
  int32_t elapsed_step;
  uint8_t phase;
  // How the episode ended. They are kept only where autoreset is disabled.
  uint8_t terminated, truncated, failed;

  static StateHead Of(const uint8_t* body) {
    StateHead head;
    std::memcpy(&head, body, sizeof(head));
    return head;
  }
  void WriteTo(uint8_t* body) const { std::memcpy(body, this, sizeof(*this)); }

  // False for a body of zeros.
  bool IsPossible() const {
    if (phase == kRunning) return elapsed_step >= 0 && elapsed_step < INT32_MAX;
    return (phase & ~kKeepsReturn) == kEnded && elapsed_step >= 0;
  }
};
static_assert(sizeof(StateHead) == 16);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_PURE_PURE_STATE_H_
