#include "envpool2/core/agents/agent_table.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "envpool2/agents.h"
#include "envpool2/core/hot_loop.h"
#include "envpool2/core/task/result_layout.h"

namespace ep2 {
namespace {

// An agent's status. It is to act if it has none of these.
constexpr uint8_t kEnded = EP2_TERMINATED | EP2_TRUNCATED;
constexpr uint8_t kWaits = 4;  // for its turn
// These two are of the step that is yet to be settled.
constexpr uint8_t kSpared = kOutranksTimeLimit;
constexpr uint8_t kJustEnded = 16;

bool FitsFloat(double value) {
  return std::abs(value) <= std::numeric_limits<float>::max();
}

// The loops below run over the agents of many envs at once.

// Returns whether all sums fit a float. It overwrites the other values.
EP2_HOT_LOOP bool AddUnlessEnded(const uint8_t* __restrict statuses,
                                 double* __restrict values, size_t count,
                                 double* __restrict sums) {
  uint8_t any_ended = 0;
  for (size_t i = 0; i < count; ++i) any_ended |= statuses[i] & kEnded;
  for (size_t i = 0; any_ended && i < count; ++i) {
    values[i] = statuses[i] & kEnded ? 0.0 : values[i];
  }
  int64_t unfit = 0;
  for (size_t i = 0; i < count; ++i) unfit |= !FitsFloat(sums[i] += values[i]);
  return unfit == 0;
}

EP2_HOT_LOOP void AddEndings(const uint8_t* __restrict endings, size_t count,
                             uint8_t* __restrict statuses) {
  for (size_t i = 0; i < count; ++i) {
    const bool ends = !(statuses[i] & kEnded) & ((endings[i] & kEnded) != 0);
    const uint8_t added = (endings[i] & (kEnded | kSpared)) | kJustEnded;
    statuses[i] |= ends ? added : 0;
  }
}

EP2_HOT_LOOP void SetWaiting(const uint8_t* __restrict to_act, size_t count,
                             uint8_t* __restrict statuses) {
  for (size_t i = 0; i < count; ++i) {
    statuses[i] = (statuses[i] & ~kWaits) | (to_act[i] ? 0 : kWaits);
  }
}

EP2_HOT_LOOP void FlagsOf(const uint8_t* __restrict statuses, size_t count,
                          uint8_t* __restrict terminated,
                          uint8_t* __restrict truncated) {
  for (size_t i = 0; i < count; ++i) {
    terminated[i] = (statuses[i] & EP2_TERMINATED) != 0;
    truncated[i] = (statuses[i] & EP2_TRUNCATED) != 0;
  }
}

EP2_HOT_LOOP void CloseStep(size_t count, uint8_t* __restrict statuses,
                            double* __restrict rewards,
                            double* __restrict earned,
                            double* __restrict returns) {
  for (size_t i = 0; i < count; ++i) statuses[i] &= kEnded | kWaits;
  for (size_t i = 0; i < count; ++i) {
    returns[i] += earned[i];
    rewards[i] = earned[i] = 0;
  }
}

EP2_HOT_LOOP void WhoActs(const uint8_t* __restrict statuses, size_t count,
                          uint8_t* __restrict to_act) {
  for (size_t i = 0; i < count; ++i) to_act[i] = statuses[i] == 0;
}

void WriteReals(const double* values, size_t count, bool narrow, void* array,
                size_t first) {
  if (narrow) {
    CopyNarrowed(EP2_FLOAT64, values, static_cast<float*>(array) + first,
                 count);
  } else {
    std::copy_n(values, count, static_cast<double*>(array) + first);
  }
}

// Calls visit(row) for each row whose flag is `wanted`. It is quick if few are.
template <typename Visit>
void ForRowsWith(uint8_t wanted, const void* flags, int32_t rows, Visit visit) {
  const auto *first = static_cast<const uint8_t*>(flags), *at = first;
  while (const void* found = std::memchr(at, wanted, first + rows - at)) {
    at = static_cast<const uint8_t*>(found);
    visit(at++ - first);
  }
}

TileRows RowsOf(const ep2_tile& tile) {
  return {tile.first, 0, tile.count, tile.slots};
}

}  // namespace

AgentTable::AgentTable(const Roster& roster, int32_t num_envs)
    : roster_(roster),
      size_(roster.size()),
      all_legal_(size_ * roster.mask_width()),
      status_(num_envs * size_),
      returns_(num_envs * size_),
      rewards_(num_envs * size_),
      earned_(num_envs * size_) {
  for (size_t agent = 0; agent < size_ && !all_legal_.empty(); ++agent) {
    std::fill_n(&all_legal_[agent * roster.mask_width()],
                roster.NumActions(agent), 1);
  }
}

template <typename Visit>
void AgentTable::ForEachSpan(const TileRows& rows, Visit visit) const {
  if (!rows.envs) return visit(rows.first_env * size_, 0, rows.count * size_);
  for (int32_t row = 0; row < rows.count; ++row) {
    visit(rows.envs[row] * size_, row * size_, size_);
  }
}

void AgentTable::Restart(int32_t env) {
  for (size_t at = env * size_; at < (env + 1) * size_; ++at) {
    status_[at] = 0;
    returns_[at] = rewards_[at] = earned_[at] = 0;
  }
}

void AgentTable::Note(const ep2_tile& tile, const ep2_advance_args& of_agents,
                      const ep2_advance_args& of_envs) {
  const TileRows rows = RowsOf(tile);
  const size_t size = size_;
  double* const reward = of_agents.reward;
  double* const earned =
      roster_.shapes_reward() ? of_agents.raw_reward : reward;
  ForRowsWith(0, of_agents.live, rows.count, [&](size_t row) {
    for (size_t i = row * size; i < (row + 1) * size; ++i) {
      reward[i] = earned[i] = of_agents.ending[i] = 0;
    }
  });
  bool all_fit = true;
  ForEachSpan(rows, [&](size_t at, size_t from, size_t count) {
    all_fit &=
        AddUnlessEnded(&status_[at], reward + from, count, &rewards_[at]);
    all_fit &= AddUnlessEnded(&status_[at], earned + from, count, &earned_[at]);
    AddEndings(of_agents.ending + from, count, &status_[at]);
  });

  std::fill_n(of_envs.reward, rows.count, 0);
  std::fill_n(of_envs.raw_reward, rows.count, 0);
  for (size_t i = 0; !all_fit && i < rows.count * size; ++i) {
    const size_t row = i / size, at = rows.Env(row) * size + i % size;
    if (!FitsFloat(rewards_[at])) of_envs.reward[row] = rewards_[at];
    if (!FitsFloat(earned_[at])) of_envs.raw_reward[row] = earned_[at];
  }
  const uint8_t* const statuses = status_.data();
  uint8_t* const ending = of_envs.ending;
  for (int32_t row = 0; row < rows.count; ++row) {
    const uint8_t* first = statuses + rows.Env(row) * size;
    size_t ended = 0;
    while (ended < size && first[ended] & kEnded) ++ended;
    ending[row] = ended == size ? EP2_TERMINATED : 0;
  }
}

void AgentTable::NoteTurns(const ep2_tile& tile, const uint8_t* to_act) {
  ForEachSpan(RowsOf(tile), [&](size_t at, size_t from, size_t count) {
    SetWaiting(to_act + from, count, &status_[at]);
  });
}

void AgentTable::Save(const ep2_tile& tile, uint8_t* to, size_t stride) const {
  const TileRows rows = RowsOf(tile);
  const size_t size = size_;
  const double* const returns = returns_.data();
  const uint8_t* const statuses = status_.data();
  // By agent, so that the inner loop is the long one.
  for (size_t agent = 0; agent < size; ++agent) {
    for (int32_t row = 0; row < rows.count; ++row) {
      const size_t at = rows.Env(row) * size + agent;
      uint8_t* saved = to + row * stride;
      std::memcpy(saved + agent * sizeof(double), returns + at, sizeof(double));
      saved[size * sizeof(double) + agent] = statuses[at] & (kEnded | kWaits);
    }
  }
}

void AgentTable::Load(const ep2_tile& tile, const uint8_t* from,
                      size_t stride) {
  const TileRows rows = RowsOf(tile);
  const size_t size = size_;
  double* const returns = returns_.data();
  uint8_t* const statuses = status_.data();
  const uint8_t possible = kEnded | (roster_.takes_turns() ? kWaits : 0);
  for (size_t agent = 0; agent < size; ++agent) {
    for (int32_t row = 0; row < rows.count; ++row) {
      const size_t at = rows.Env(row) * size + agent;
      const uint8_t* saved = from + row * stride;
      std::memcpy(returns + at, saved + agent * sizeof(double), sizeof(double));
      statuses[at] = saved[size * sizeof(double) + agent] & possible;
    }
  }
  ForEachSpan(rows, [&](size_t at, size_t, size_t count) {
    std::fill_n(&rewards_[at], count, 0);
    std::fill_n(&earned_[at], count, 0);
  });
}

void AgentTable::CutShort(int32_t env, Cut cut) {
  for (size_t at = env * size_; at < (env + 1) * size_; ++at) {
    uint8_t& status = status_[at];
    if (status & kEnded && !(status & kJustEnded)) continue;
    if (cut == Cut::kFault) {
      status &= kWaits;
      rewards_[at] = earned_[at] = 0;
    }
    if (!(status & kSpared)) status |= EP2_TRUNCATED;
  }
}

void AgentTable::Settle(const TileRows& rows, const StepArrays& to) {
  ForEachSpan(rows, [&](size_t at, size_t shown, size_t count) {
    FlagsOf(&status_[at], count, to.terminated + shown, to.truncated + shown);
    WriteReals(&rewards_[at], count, to.narrow, to.reward, shown);
    CloseStep(count, &status_[at], &rewards_[at], &earned_[at], &returns_[at]);
  });
}

void AgentTable::ShowEndings(int32_t env, uint8_t* terminated,
                             uint8_t* truncated) const {
  FlagsOf(&status_[env * size_], size_, terminated, truncated);
}

void AgentTable::Show(const TileRows& rows, const uint8_t* done,
                      const ViewArrays& to) const {
  ForEachSpan(rows, [&](size_t at, size_t shown, size_t count) {
    WriteReals(&returns_[at], count, to.narrow, to.episode_return, shown);
    WhoActs(&status_[at], count, to.to_act + shown);
  });
  // An env whose reset has failed has no episode, though no agent has ended.
  ForRowsWith(1, done, rows.count, [&](size_t row) {
    std::fill_n(to.to_act + row * size_, size_, 0);
  });
  if (!to.action_mask) return;
  roster_.masks_actions() ? CompleteMasks(rows.count, to.action_mask)
                          : AllowAll(rows.count, to.action_mask);
}

void AgentTable::AllowAll(int32_t rows, uint8_t* masks) const {
  const size_t total = rows * all_legal_.size();
  std::copy_n(all_legal_.data(), std::min(total, all_legal_.size()), masks);
  for (size_t written = all_legal_.size(); written < total; written *= 2) {
    std::copy_n(masks, std::min(written, total - written), masks + written);
  }
}

// A mask that is all false would make a policy's softmax NaN.
void AgentTable::CompleteMasks(int32_t rows, uint8_t* masks) const {
  const size_t width = roster_.mask_width();
  for (size_t i = 0, count = rows * size_; i < count; ++i, masks += width) {
    if (masks[0] | masks[width / 2] | masks[width - 1]) continue;
    if (std::any_of(masks, masks + width, [](uint8_t is) { return is; }))
      continue;
    std::copy_n(&all_legal_[i % size_ * width], width, masks);
  }
}

}  // namespace ep2
