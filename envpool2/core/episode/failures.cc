#include "envpool2/core/episode/failures.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "envpool2/core/memory.h"

namespace ep2 {
namespace {

constexpr std::string_view kAdvice = "a failed env needs a reset";

std::string Describe(Failures& failures) {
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
  return text.append(kAdvice);
}

Fault FaultOf(const Failures& failures) {
  return AnyOutOfMemory(failures) ? Fault::kMemory : Fault::kRuntime;
}

}  // namespace

bool AnyOutOfMemory(const Failures& failures) {
  return std::any_of(failures.begin(), failures.end(), [](const Failure& each) {
    return each.message == kOutOfMemory;
  });
}

EnvsFailed::EnvsFailed(Failures failures)
    : Error(FaultOf(failures), Describe(failures)) {}

std::string EnvsFailed::Causes() const {
  const std::string_view text = what();
  return std::string(text.substr(0, text.size() - kAdvice.size()));
}

void CallFailures::Add(const Failures& failed) {
  std::lock_guard lock(mutex_);
  failures_.insert(failures_.end(), failed.begin(), failed.end());
}

void CallFailures::ThrowIfAny() {
  if (is_out_of_memory_) throw std::bad_alloc();
  if (!failures_.empty()) throw EnvsFailed(std::move(failures_));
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
