// The pool's threads. Callers work too, and several may call at once.
//
// Handing out pieces takes no lock. Invariants:
// - A Job belongs to the caller that set its `taken`, until that caller clears
//   it. Only the owner writes `work` and `given_up` and fills the slices, and
//   it fills them last, with release stores: who claims a piece sees the job
//   that it is of.
// - A piece is claimed by one compare-exchange on its slice, so exactly one
//   thread gets it. All slices are empty between jobs. A late thread whose
//   stale value matches again has claimed a real piece of the next job, which
//   is safe, since it reads `work` only after the claim.
// - `unfinished` counts the pieces that are not yet reported as done. The owner
//   returns only at zero, so a claimed piece keeps `work` alive.
// - No wake-up is lost. A thread about to sleep raises its `sleeping_` count
//   under the mutex and then looks at its condition; a waker changes the
//   condition and then reads the count. All four are sequentially consistent,
//   so one of the two sees the other.
#ifndef ENVPOOL2_CORE_THREADS_SCHEDULER_H_
#define ENVPOOL2_CORE_THREADS_SCHEDULER_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "envpool2/core/buffers.h"
#include "envpool2/core/threads/interrupt.h"

namespace ep2 {

// Numbered pieces of work that may run in any order, on any thread.
class Work {
 public:
  virtual void Do(int32_t piece) noexcept = 0;

 protected:
  ~Work() = default;
};

class Scheduler {
 public:
  // Starts num_threads - 1 workers. Worker i is pinned to cpus[i], if any.
  // Idle workers call `background`, which does one piece of queued work and
  // returns whether there was one.
  Scheduler(int num_threads, std::vector<int> cpus,
            std::function<bool()> background);
  // Waits for the pieces that have begun, and drops the rest.
  ~Scheduler();

  int num_threads() const { return num_threads_; }

  // Does pieces 0 to count - 1, with the workers' help if `share`. After an
  // interrupt it skips the pieces that have not begun, and returns false. After
  // Abandon it does the same, but throws.
  bool Run(Work& work, int32_t count, bool share, InterruptCheck interrupted);

  // The caller takes no part in background work, so this starts one more
  // worker in its place, once. Calls must not overlap.
  void StartAsyncWorker();

  // Makes every piece that waits for another process give up, for good.
  void Abandon() { abandoned_ = true; }

  // Tells up to that many sleeping workers of new work.
  void Wake(int workers);

 private:
  // One thread's share of a job: the next piece, and the end, in one word.
  struct alignas(kAlignment) Slice {
    std::atomic<uint64_t> range{0};
  };

  // Jobs are never freed, so a late worker may look at one that is over.
  struct alignas(kAlignment) Job {
    std::atomic<bool> taken{false};
    std::unique_ptr<Slice[]> slices;
    Work* work = nullptr;
    // Passes the owner's interrupt on to the pieces that workers are in.
    std::atomic<bool> given_up{false};
    alignas(kAlignment) std::atomic<int32_t> unfinished{0};
  };
  static constexpr int kMaxJobs = 16;

  void StartWorker();
  void Stop();
  void Serve(int thread);
  void SleepPast(uint64_t epoch);
  Job* Post(Work& work, int32_t count);
  int32_t Claim(Job& job, int thread, int* victim) const;
  bool Help(Job& job, int thread, InterruptWatch* watch);
  void Join(Job& job, InterruptWatch& watch);

  const int num_threads_;
  const std::vector<int> cpus_;
  const std::function<bool()> background_;
  Job jobs_[kMaxJobs];
  std::vector<std::thread> workers_;

  alignas(kAlignment) std::atomic<uint64_t> epoch_{0};  // counts new work
  std::atomic<bool> stopping_{false}, abandoned_{false};
  alignas(kAlignment) std::atomic<int> sleeping_workers_{0};
  std::atomic<int> sleeping_callers_{0};
  std::mutex mutex_;
  std::condition_variable work_posted_, job_finished_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_SCHEDULER_H_
