#include "envpool2/core/episode/failures.h"

#include <algorithm>
#include <utility>

#include "envpool2/core/error.h"

namespace ep2 {

void ThrowFailures(Failures failures) {
  constexpr size_t kShown = 8;
  std::sort(failures.begin(), failures.end(),
            [](const Failure& a, const Failure& b) { return a.env < b.env; });
  std::string text;
  for (size_t i = 0; i < std::min(failures.size(), kShown); ++i) {
    text += "env " + std::to_string(failures[i].env) +
            " failed: " + failures[i].message + "; ";
  }
  if (failures.size() > kShown) {
    text += "so did " + std::to_string(failures.size() - kShown) + " more; ";
  }
  Throw(Fault::kRuntime, text, "a failed env needs a reset");
}

void FailureLog::Add(Failure failure) {
  std::lock_guard lock(mutex_);
  if (latest_.empty()) {
    warning_ =
        "env " + std::to_string(failure.env) +
        " failed, so its episode was truncated: " + failure.message +
        ". Later failures give no warning: see info['failed'] and failures()";
    warning_due_ = true;
  }
  if (latest_.size() == kMostKept) latest_.pop_front();
  latest_.push_back(std::move(failure));
}

Failures FailureLog::Latest() {
  std::lock_guard lock(mutex_);
  return {latest_.begin(), latest_.end()};
}

std::optional<std::string> FailureLog::TakeDueWarning() {
  std::lock_guard lock(mutex_);
  if (!warning_due_.exchange(false)) return std::nullopt;
  return std::move(warning_);
}

}  // namespace ep2
