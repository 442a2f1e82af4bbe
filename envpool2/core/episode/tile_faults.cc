// The part of Tile that turns failures into the ends of episodes, for
// on_error="truncate".
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "envpool2/core/episode/tile.h"
#include "envpool2/core/error.h"
#include "envpool2/core/hot_loop.h"
#include "envpool2/core/memory.h"
#include "envpool2/core/threads/interrupt.h"

namespace ep2 {
namespace {

uint64_t BitsOf(double value) {
  uint64_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

// Magnitudes are in the order of their bits, with NaN last. So the sign of a
// difference tells of one past the limit, in fewer instructions than comparing.
EP2_HOT_LOOP bool AllWithin(double limit, const double* values, int rows) {
  uint64_t signs = 0;
#pragma GCC unroll 4
  for (int i = 0; i < rows; ++i)
    signs |= BitsOf(limit) - (BitsOf(values[i]) & INT64_MAX);
  return signs >> 63 == 0;
}

// A pool of several tasks ends its info with the index of each env's task.
bool HasTaskIndex(const Task& task) {
  return task.composition() && !task.composition()->TaskEnds().empty();
}

}  // namespace

void Episodes::Tile::RefuseUnfitRows(uint8_t* live, const uint8_t* mask) {
  InvalidActions& invalid = recovery_->invalid_actions;
  for (int i = 0; !invalid.empty() && i < rows_.count; ++i) {
    std::optional<std::string> cause = invalid.Take(rows_.Env(i));
    // An env that this step only resets does not read its action.
    if (!cause || !live[i]) continue;
    live[i] = 0;
    ++elapsed_[i];
    failures_.push_back({rows_.Env(i), std::move(*cause)});
  }
  // In same-step mode an env is left ended only by a reset that failed.
  if (layout_.autoreset() != Autoreset::kSameStep ||
      !(PhasesAmong(phases_, rows_.count) & kFailed)) {
    return;
  }
  for (int i = 0; i < rows_.count; ++i) {
    if (!(phases_[i] & kFailed) || (mask && !mask[i])) continue;
    failures_.push_back(
        {rows_.Env(i), "it has no episode, since its reset failed"});
  }
}

void Episodes::Tile::FailRowsNotFinite(const uint8_t* live,
                                       const double* rewards) {
  // The caller may get it as a float32, and the rule must not depend on that.
  const double limit = std::numeric_limits<float>::max();
  if (AllWithin(limit, rewards, rows_.count)) return;
  for (int i = 0; i < rows_.count; ++i) {
    if (!live[i] || std::abs(rewards[i]) <= limit || Failed(i)) continue;
    const char* why =
        std::isfinite(rewards[i]) ? ", too large for float32" : "";
    failures_.push_back(
        {rows_.Env(i), Join("its reward is ", rewards[i], why)});
  }
}

void Episodes::Tile::EndFailedEpisodes() {
  // An interrupted call gives no results, and its envs have not really failed.
  if (InterruptWatch::CurrentHasSaidYes()) return;
  Failures raised;
  for (Failure& failure : failures_) {
    const int row = rows_.RowOf(failure.env);
    // A lack of memory is not the env's fault, and would end every episode.
    if (failure.message == kOutOfMemory ||
        std::count(unstarted_.begin(), unstarted_.end(), row)) {
      raised.push_back(std::move(failure));
      continue;
    }
    phases_[row] = kEnded | kFailed;
    if (!std::exchange(any_ended_, true)) std::memset(failed_, 0, rows_.count);
    failed_[row] = 1;
    if (earned_) {
      returns_[row] -= earned_[row];  // Not zero if only the observing failed.
      std::memset(Output(kReward) + row * RowBytes(kReward), 0,
                  RowBytes(kReward));
      Output<uint8_t>(kTerminated)[row] = 0;
      Output<uint8_t>(kTruncated)[row] = 1;
    }
    owner_.log_.Add(std::move(failure));
  }
  failures_ = std::move(raised);
}

void Episodes::Tile::ReplaceFailedFields(void* const* fields,
                                         bool only_listed) {
  LastGoodObservations& last_good = recovery_->last_good;
  const bool any_failed = PhasesAmong(phases_, rows_.count) & kFailed;
  const int end_of_own_info =
      layout_.num_fields() - (any_failed && HasTaskIndex(owner_.task_));
  for (int row = 0; any_failed && row < rows_.count; ++row) {
    if (!(phases_[row] & kFailed)) continue;
    if (TaskKeepsFailed() && any_ended_ && failed_[row])
      last_good.Keep(rows_, row, fields);
    last_good.Show(rows_, row, fields);
    const int first_info = owner_.task_.spec().observation.count;
    for (int i = first_info; i < end_of_own_info; ++i) {
      const size_t bytes =
          layout_.columns()[kFirstViewColumn + kFirstFieldInView + i]
              .wide_bytes;
      std::fill_n(static_cast<std::byte*>(fields[i]) + row * bytes, bytes,
                  std::byte{});
    }
  }
  if (TaskKeepsFailed()) return;
  if (!only_listed) return last_good.KeepAll(rows_, fields);
  for (int i = 0; i < num_listed_; ++i)
    last_good.Keep(rows_, listed_[i], fields);
}

}  // namespace ep2
