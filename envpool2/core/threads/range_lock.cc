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

Gate::Gate() : forks_at_birth_(CountForks()) { passes_.reserve(1); }

Gate::Pass::Pass(Gate& gate, int32_t begin, int32_t end,
                 InterruptCheck interrupted)
    : gate_(gate), begin_(begin), end_(end) {
  gate.RefuseForkedChild();
  const void* nobody = nullptr;
  if (gate.alone_.compare_exchange_strong(nobody, this)) return;

  std::unique_lock lock(gate.mutex_);
  gate.RefuseIfClosed();
  gate.ListAll();
  if (gate.HeldByThisThread()) {
    Throw(Fault::kRuntime,
          "a signal handler cannot use a pool whose call it has interrupted");
  }
  const auto overlaps = [this](const Pass* other) {
    return other->begin_ < end_ && begin_ < other->end_;
  };
  Await(gate.changed_, lock, interrupted, [&] {
    gate.ListAll();
    return gate.closed_ ||
           std::none_of(gate.passes_.begin(), gate.passes_.end(), overlaps);
  });
  gate.RefuseIfClosed();
  gate.passes_.push_back(this);
}

Gate::Pass::~Pass() {
  const void* self = this;
  if (gate_.alone_.compare_exchange_strong(self, nullptr)) return;

  std::lock_guard lock(gate_.mutex_);
  auto& passes = gate_.passes_;
  passes.erase(std::find(passes.begin(), passes.end(), this));
  if (passes.empty() && !gate_.closed_) gate_.alone_ = nullptr;
  gate_.changed_.notify_all();
}

void Gate::ListAll() {
  const void* alone = alone_.exchange(&passes_);
  if (alone && alone != &passes_)
    passes_.push_back(static_cast<const Pass*>(alone));
}

void Gate::RequireOpen() {
  RefuseForkedChild();
  std::lock_guard lock(mutex_);
  RefuseIfClosed();
}

bool Gate::Close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  ListAll();
  changed_.notify_all();
  if (HeldByThisThread()) return false;
  changed_.wait(lock, [this] { return passes_.empty(); });
  return true;
}

bool Gate::InForkedChild() const {
  return forks.load(std::memory_order_relaxed) != forks_at_birth_;
}

void Gate::RefuseForkedChild() const {
  if (InForkedChild()) {
    Throw(Fault::kRuntime,
          "this pool belongs to the parent process: make a new one after fork");
  }
}

void Gate::RefuseIfClosed() const {
  if (closed_) Throw(Fault::kRuntime, "the pool is closed");
}

bool Gate::HeldByThisThread() const {
  return std::any_of(passes_.begin(), passes_.end(), [](const Pass* pass) {
    return pass->thread_ == std::this_thread::get_id();
  });
}

}  // namespace ep2
