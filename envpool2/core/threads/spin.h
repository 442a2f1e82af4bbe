// A short busy wait, for events that usually come sooner than a wake-up would.
#ifndef ENVPOOL2_CORE_THREADS_SPIN_H_
#define ENVPOOL2_CORE_THREADS_SPIN_H_

#include <chrono>

#include "envpool2/core/threads/interrupt.h"

namespace ep2 {

inline constexpr std::chrono::microseconds kSpinTime{100};

// Returns whether `ready()` became true in time.
template <typename Ready>
bool SpinUntil(Ready ready) {
  if (ready()) return true;
  const Clock::time_point deadline = Clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 16; ++i) {
#if defined(__x86_64__)
      __builtin_ia32_pause();
#elif defined(__aarch64__)
      asm volatile("yield");
#endif
      if (ready()) return true;
    }
  } while (Clock::now() < deadline);
  return false;
}

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_SPIN_H_
