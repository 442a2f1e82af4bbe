// Admits calls to a pool: side by side on different envs, in turn on the same
// ones, never after close, and never in a forked child.
//
// Calls that overlap are admitted in the order of their arrival, so that calls
// on few envs cannot keep a call on many waiting.
//
// A call that meets no other takes no mutex. `alone_` has three states:
//   null       no guard exists, and the lock is open;
//   a guard    that guard is the only one, and is not in `guards_`;
//   &guards_   every guard, waiting or not, is in `guards_`, and all go by the
//              mutex.
// Without the mutex, a guard may only swap null for itself, and itself for
// null. Every other change holds the mutex. ListAll's exchange takes a lone
// guard into the list, so that guard's own swap fails and it leaves by way of
// the mutex, which keeps it alive while others read it. A closed lock stays in
// the third state, so the fast path need not look at `closed_`.
#ifndef ENVPOOL2_CORE_THREADS_RANGE_LOCK_H_
#define ENVPOOL2_CORE_THREADS_RANGE_LOCK_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include "envpool2/core/threads/interrupt.h"

namespace ep2 {

class RangeLock {
 public:
  RangeLock();

  // Holds envs [begin, end) for as long as it lives.
  class Guard {
   public:
    Guard(RangeLock& range_lock, int32_t begin, int32_t end,
          InterruptCheck interrupted);
    ~Guard();
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

   private:
    friend class RangeLock;
    bool MayEnter() const;
    // Needs the mutex.
    void Leave();

    RangeLock& lock_;
    const int32_t begin_, end_;
    const std::thread::id thread_ = std::this_thread::get_id();
    bool waiting_ = false;  // under the mutex
  };

  // Throws what a new Guard would throw.
  void RequireOpen();

  // Refuses new and waiting calls. Returns false if one of those under way is
  // this thread's own, as when a signal handler closes the pool.
  bool Close();
  // After Close: whether all calls have ended, or do so within `patience`.
  bool AwaitIdle(std::chrono::milliseconds patience);

  // The mutexes and threads of the parent are of no use in a forked child.
  bool InForkedChild() const;

 private:
  void RefuseForkedChild() const;
  void RefuseIfClosed() const;
  bool HeldByThisThread() const;
  // Enters the third state, until no guard is left. Needs the mutex.
  void ListAll();

  const uint64_t forks_at_birth_;
  std::atomic<const void*> alone_{nullptr};
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const Guard*> guards_;
  bool closed_ = false;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_RANGE_LOCK_H_
