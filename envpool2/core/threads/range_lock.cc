#include "envpool2/core/threads/range_lock.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "envpool2/core/error.h"

namespace ep2 {
namespace {

// How many forks lie between the first process and this one.
std::atomic<uint64_t> forks{0};

uint64_t CountForks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { ++forks; });
  return forks.load();
}

}  // namespace

RangeLock::RangeLock() : forks_at_birth_(CountForks()) { guards_.reserve(1); }

RangeLock::Guard::Guard(RangeLock& range_lock, int32_t begin, int32_t end,
                        InterruptCheck interrupted)
    : lock_(range_lock), begin_(begin), end_(end) {
  range_lock.RefuseForkedChild();
  const void* nobody = nullptr;
  if (range_lock.alone_.compare_exchange_strong(nobody, this)) return;

  std::unique_lock lock(range_lock.mutex_);
  range_lock.RefuseIfClosed();
  range_lock.ListAll();
  if (range_lock.HeldByThisThread()) {
    Throw(Fault::kRuntime,
          "a signal handler cannot use a pool whose call it has interrupted");
  }
  waiting_ = true;
  range_lock.guards_.push_back(this);
  try {
    Await(range_lock.changed_, lock, interrupted,
          [&] { return range_lock.closed_ || MayEnter(); });
    range_lock.RefuseIfClosed();
  } catch (...) {
    Leave();
    throw;
  }
  waiting_ = false;
}

RangeLock::Guard::~Guard() {
  const void* self = this;
  if (lock_.alone_.compare_exchange_strong(self, nullptr)) return;

  std::lock_guard lock(lock_.mutex_);
  Leave();
}

bool RangeLock::Guard::MayEnter() const {
  const auto& guards = lock_.guards_;
  const auto self = std::find(guards.begin(), guards.end(), this);
  // A signal handler's call goes ahead of the queue, since the call that it has
  // interrupted is in that queue and cannot move.
  const bool queues = std::none_of(
      guards.begin(), self,
      [this](const Guard* other) { return other->thread_ == thread_; });
  for (auto other = guards.begin(); other != guards.end(); ++other) {
    const bool overlaps = (*other)->begin_ < end_ && begin_ < (*other)->end_;
    if (overlaps && (!(*other)->waiting_ || (queues && other < self)))
      return false;
  }
  return true;
}

void RangeLock::Guard::Leave() {
  auto& guards = lock_.guards_;
  guards.erase(std::find(guards.begin(), guards.end(), this));
  if (guards.empty() && !lock_.closed_) lock_.alone_ = nullptr;
  lock_.changed_.notify_all();
}

void RangeLock::ListAll() {
  const void* alone = alone_.exchange(&guards_);
  if (alone && alone != &guards_)
    guards_.push_back(static_cast<const Guard*>(alone));
}

void RangeLock::RequireOpen() {
  RefuseForkedChild();
  std::lock_guard lock(mutex_);
  RefuseIfClosed();
}

bool RangeLock::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  ListAll();
  changed_.notify_all();
  return !HeldByThisThread();
}

bool RangeLock::AwaitIdle(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  // A guard that still waits will be refused, and touches nothing but the lock.
  return changed_.wait_for(lock, patience, [this] {
    return std::all_of(guards_.begin(), guards_.end(),
                       [](const Guard* guard) { return guard->waiting_; });
  });
}

bool RangeLock::InForkedChild() const {
  return forks.load(std::memory_order_relaxed) != forks_at_birth_;
}

void RangeLock::RefuseForkedChild() const {
  if (InForkedChild()) {
    Throw(Fault::kRuntime,
          "this pool belongs to the parent process: make a new one after fork");
  }
}

void RangeLock::RefuseIfClosed() const {
  if (closed_) Throw(Fault::kRuntime, "the pool is closed");
}

bool RangeLock::HeldByThisThread() const {
  return std::any_of(guards_.begin(), guards_.end(), [](const Guard* guard) {
    return !guard->waiting_ && guard->thread_ == std::this_thread::get_id();
  });
}

}  // namespace ep2
