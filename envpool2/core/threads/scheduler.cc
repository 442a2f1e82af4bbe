#include "envpool2/core/threads/scheduler.h"

#include <pthread.h>
#include <signal.h>

#include <exception>
#include <system_error>
#include <utility>

#include "envpool2/core/error.h"
#include "envpool2/core/memory.h"
#include "envpool2/core/threads/spin.h"

namespace ep2 {
namespace {

constexpr int32_t kNoPiece = -1;
constexpr size_t kUsualStackBytes = 8 << 20;

// Threads inherit this mask, which leaves Ctrl-C to the interpreter's thread.
class AsyncSignalsBlocked {
 public:
  AsyncSignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF}) {
      sigdelset(&blocked, fault);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  ~AsyncSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

void NameAndPin([[maybe_unused]] std::thread& thread,
                [[maybe_unused]] const int* cpu) {
#if defined(__linux__)
  pthread_setname_np(thread.native_handle(), "envpool2");
  if (!cpu) return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(*cpu, &only);
  if (pthread_setaffinity_np(thread.native_handle(), sizeof(only), &only)) {
    Throw(Fault::kRuntime, "cannot pin a thread to CPU ", *cpu);
  }
#endif
}

}  // namespace

Scheduler::Scheduler(int num_threads, std::vector<int> cpus,
                     std::function<bool()> background)
    : num_threads_(num_threads),
      cpus_(std::move(cpus)),
      background_(std::move(background)) {
  for (Job& job : jobs_) job.slices = std::make_unique<Slice[]>(num_threads);
  workers_.reserve(num_threads);
  try {
    for (int i = 1; i < num_threads; ++i) StartWorker();
  } catch (...) {
    Stop();
    throw;
  }
}

Scheduler::~Scheduler() { Stop(); }

void Scheduler::StartAsyncWorker() {
  if (static_cast<int>(workers_.size()) < num_threads_) StartWorker();
}

void Scheduler::StartWorker() {
  const size_t index = workers_.size();
  const AsyncSignalsBlocked blocked;
  try {
    workers_.emplace_back(&Scheduler::Serve, this, static_cast<int>(index + 1));
  } catch (const std::system_error& error) {
    RequireHeadroom(kUsualStackBytes);
    Throw(Fault::kRuntime, "cannot start thread ", index + 1, " of ",
          num_threads_, " (", error.what(), "): lower num_threads");
  }
  NameAndPin(workers_.back(), index < cpus_.size() ? &cpus_[index] : nullptr);
}

void Scheduler::Stop() {
  stopping_ = true;
  Abandon();
  Wake(num_threads_);
  for (std::thread& worker : workers_) worker.join();
}

void Scheduler::Serve(int thread) {
  const bool async_only = thread == num_threads_;
  // A thread's first throw would allocate this, and abort if it could not.
  [[maybe_unused]] const volatile int thrown = std::uncaught_exceptions();
  InterruptWatch closing(nullptr, abandoned_);
  while (true) {
    const uint64_t epoch = epoch_.load();
    if (stopping_) return;
    bool worked = false;
    for (Job& job : jobs_) {
      if (!async_only && job.taken.load()) worked |= Help(job, thread, nullptr);
    }
    if (background_() || worked) continue;
    if (async_only || !SpinUntil([&] { return epoch_.load() != epoch; })) {
      SleepPast(epoch);
    }
  }
}

void Scheduler::SleepPast(uint64_t epoch) {
  std::unique_lock lock(mutex_);
  ++sleeping_workers_;
  work_posted_.wait(lock, [&] { return epoch_.load() != epoch; });
  --sleeping_workers_;
}

void Scheduler::Wake(int workers) {
  ++epoch_;
  const int sleeping = sleeping_workers_.load();
  if (sleeping == 0) return;
  // A worker holds the mutex from its last look at the epoch until it waits.
  {
    std::lock_guard lock(mutex_);
  }
  if (workers >= sleeping) return work_posted_.notify_all();
  for (int i = 0; i < workers; ++i) work_posted_.notify_one();
}

bool Scheduler::Run(Work& work, int32_t count, bool share,
                    InterruptCheck interrupted) {
  InterruptWatch watch(interrupted, abandoned_);
  Job* job =
      share && count > 1 && num_threads_ > 1 ? Post(work, count) : nullptr;
  if (job) {
    Help(*job, 0, &watch);
    Join(*job, watch);
  } else {
    for (int32_t piece = 0; piece < count; ++piece) {
      if (piece > 0 && watch.Poll()) break;
      work.Do(piece);
    }
  }
  if (watch.abandoned())
    Throw(Fault::kRuntime,
          "the pool is closed: it stopped waiting for this call");
  return !watch.interrupted();
}

Scheduler::Job* Scheduler::Post(Work& work, int32_t count) {
  for (Job& job : jobs_) {
    if (job.taken.exchange(true)) continue;
    job.work = &work;
    job.given_up.store(false, std::memory_order_relaxed);
    job.unfinished.store(count, std::memory_order_relaxed);
    // Rounding up gives the caller a piece even when there are few.
    const auto start = [&](uint64_t thread) {
      return (thread * count + num_threads_ - 1) / num_threads_;
    };
    for (int thread = 0; thread < num_threads_; ++thread) {
      job.slices[thread].range.store(start(thread) << 32 | start(thread + 1),
                                     std::memory_order_release);
    }
    Wake(count);
    return &job;
  }
  return nullptr;
}

// A thread takes from the front of its own slice and steals from the back of
// the others', so an env tends to stay in one core's cache.
int32_t Scheduler::Claim(Job& job, int thread, int* victim) const {
  for (; *victim < num_threads_; ++*victim) {
    auto& range = job.slices[(thread + *victim) % num_threads_].range;
    uint64_t seen = range.load(std::memory_order_relaxed);
    while (true) {
      const auto next = static_cast<int32_t>(seen >> 32);
      const auto end = static_cast<int32_t>(seen);
      if (next >= end) break;
      const bool own = *victim == 0;
      const uint64_t rest = own ? seen + (uint64_t{1} << 32) : seen - 1;
      if (range.compare_exchange_weak(seen, rest, std::memory_order_acquire)) {
        return own ? next : end - 1;
      }
    }
  }
  return kNoPiece;
}

bool Scheduler::Help(Job& job, int thread, InterruptWatch* watch) {
  int32_t done = 0;
  int victim = 0;
  while (true) {
    const bool skip = watch && watch->Poll();
    if (skip) job.given_up = true;
    const int32_t piece = Claim(job, thread, &victim);
    if (piece == kNoPiece) break;
    // An unreported piece keeps the job, and so job.work, alive.
    if (!watch) {
      InterruptWatch of_owner(nullptr, job.given_up);
      job.work->Do(piece);
    } else if (!skip) {
      job.work->Do(piece);
    }
    ++done;
  }
  if (done == 0) return false;
  if (job.unfinished.fetch_sub(done) == done && sleeping_callers_.load() > 0) {
    {
      std::lock_guard lock(mutex_);
    }
    job_finished_.notify_all();
  }
  return true;
}

void Scheduler::Join(Job& job, InterruptWatch& watch) {
  const auto finished = [&] { return job.unfinished.load() == 0; };
  if (!SpinUntil(finished)) {
    std::unique_lock lock(mutex_);
    ++sleeping_callers_;
    while (!job_finished_.wait_for(lock, kInterruptPeriod, finished)) {
      lock.unlock();  // A poll may run signal handlers.
      if (watch.Poll()) job.given_up = true;
      lock.lock();
    }
    --sleeping_callers_;
  }
  job.taken.store(false, std::memory_order_release);
}

}  // namespace ep2
