// Lets a long call notice Ctrl-C.
#ifndef ENVPOOL2_CORE_THREADS_INTERRUPT_H_
#define ENVPOOL2_CORE_THREADS_INTERRUPT_H_

#include <time.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <utility>

#include "envpool2/core/error.h"

namespace ep2 {

using Clock = std::chrono::steady_clock;

// Returns true to abandon the call. Null where nothing can interrupt.
using InterruptCheck = bool (*)();

inline constexpr std::chrono::milliseconds kInterruptPeriod{50};

// A few milliseconds coarse, but cheap enough for every tile, and safe in a
// signal handler.
inline int64_t CoarseMilliseconds() {
  timespec now;
#ifdef CLOCK_MONOTONIC_COARSE
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
#else
  clock_gettime(CLOCK_MONOTONIC, &now);
#endif
  return int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1'000'000;
}

[[noreturn]] inline void ThrowInterrupted() {
  Throw(Fault::kInterrupt, "interrupted");
}

// While it lives, asks for an interrupt now and then, and remembers a yes.
// `abandoned` counts as a yes once it is true.
class InterruptWatch {
 public:
  InterruptWatch(InterruptCheck check, const std::atomic<bool>& abandoned)
      : check_(check),
        abandoned_(abandoned),
        outer_(std::exchange(current_, this)) {}
  ~InterruptWatch() { current_ = outer_; }
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;

  bool Poll() {
    if (interrupted_ || abandoned_.load(std::memory_order_relaxed))
      return gave_up_ = true;
    if (!check_) return false;
    const int64_t now = CoarseMilliseconds();
    if (next_ == 0) next_ = now + kInterruptPeriod.count();
    if (now < next_) return false;
    interrupted_ = check_();
    next_ = CoarseMilliseconds() + kInterruptPeriod.count();
    return interrupted_;
  }
  // Whether it was the check that said yes, or only `abandoned`.
  bool interrupted() const { return interrupted_; }
  bool abandoned() const { return gave_up_ && !interrupted_; }

  // Whether this thread's watch has said yes. Unlike a poll, it runs no
  // handler.
  static bool CurrentHasSaidYes() {
    return current_ && (current_->interrupted_ || current_->gave_up_);
  }

  // Polls this thread's watch, if it has one.
  static uint8_t PollCurrent() { return current_ && current_->Poll(); }

 private:
  static inline thread_local InterruptWatch* current_ = nullptr;

  const InterruptCheck check_;
  const std::atomic<bool>& abandoned_;
  InterruptWatch* const outer_;
  int64_t next_ = 0;
  bool interrupted_ = false, gave_up_ = false;
};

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

#endif  // ENVPOOL2_CORE_THREADS_INTERRUPT_H_
