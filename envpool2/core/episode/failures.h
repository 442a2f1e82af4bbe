// Simulators that failed during a call.
#ifndef ENVPOOL2_CORE_EPISODE_FAILURES_H_
#define ENVPOOL2_CORE_EPISODE_FAILURES_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <vector>

#include "envpool2/core/error.h"

namespace ep2 {

struct Failure {
  int32_t env;
  std::string message;
};
using Failures = std::vector<Failure>;

bool AnyOutOfMemory(const Failures& failures);

// Names the envs and says how to go on.
class EnvsFailed : public Error {
 public:
  explicit EnvsFailed(Failures failures);
  // The same text without the advice.
  std::string Causes() const;
};

// What goes wrong in the tiles of one call, on any of its threads.
class CallFailures {
 public:
  // `work` returns Failures, or throws std::bad_alloc.
  template <typename Work>
  void Collect(Work work) noexcept try {
    if (const Failures failed = work(); !failed.empty()) Add(failed);
  } catch (const std::bad_alloc&) {
    is_out_of_memory_ = true;
  }
  void ThrowIfAny();

 private:
  void Add(const Failures& failed);

  std::mutex mutex_;
  Failures failures_;
  std::atomic<bool> is_out_of_memory_{false};
};

// The latest failures that ended episodes. Any thread may use it.
class FailureLog {
 public:
  static constexpr size_t kMostKept = 256;

  void Add(Failure failure);
  // The oldest first.
  Failures Latest();
  // The text of a warning about the first failure, for one caller alone.
  std::optional<std::string> TakeWarning() {
    return warning_due_.load(std::memory_order_relaxed) ? TakeDueWarning()
                                                        : std::nullopt;
  }

 private:
  std::optional<std::string> TakeDueWarning();

  std::mutex mutex_;
  std::deque<Failure> latest_;
  std::string warning_;
  std::atomic<bool> warning_due_{false};  // written under the mutex
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_FAILURES_H_
