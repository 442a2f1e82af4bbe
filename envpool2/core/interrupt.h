// Lets a long call notice Ctrl-C.
#ifndef ENVPOOL2_CORE_INTERRUPT_H_
#define ENVPOOL2_CORE_INTERRUPT_H_

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "envpool2/core/error.h"

namespace ep2 {

using Clock = std::chrono::steady_clock;

// Returns true to abandon the call. Null where nothing can interrupt.
using InterruptCheck = bool (*)();

inline constexpr std::chrono::milliseconds kInterruptPeriod{50};

[[noreturn]] inline void ThrowInterrupted() {
  Throw(Fault::kInterrupt, "interrupted");
}

// Waits until `ready()`, or throws. The check runs without the lock, since it
// runs signal handlers.
template <typename Ready>
void Await(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
           InterruptCheck interrupted, Ready ready) {
  if (!interrupted) return changed.wait(lock, ready);
  if (ready()) return;
  while (!changed.wait_for(lock, kInterruptPeriod, ready)) {
    lock.unlock();
    const bool stop = interrupted();
    lock.lock();
    if (stop) ThrowInterrupted();
  }
}

}  // namespace ep2

#endif  // ENVPOOL2_CORE_INTERRUPT_H_
