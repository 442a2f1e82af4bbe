#include "envpool2/core/agents/agent_table.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "envpool2/agents.h"

namespace ep2 {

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

void AgentTable::Restart(int32_t env) {
  for (size_t at = env * size_; at < (env + 1) * size_; ++at) {
    status_[at] = 0;
    returns_[at] = rewards_[at] = earned_[at] = 0;
  }
}

void AgentTable::Note(const ep2_tile& tile, const ep2_advance_args& of_agents,
                      const ep2_advance_args& of_envs) {
  static_assert(kSpared == kOutranksTimeLimit);
  const size_t size = size_;
  const double* reward = of_agents.reward;
  const double* earned =
      roster_.shapes_reward() ? of_agents.raw_reward : reward;
  for (int32_t row = 0; row < tile.count; ++row) {
    double all_reward = 0, all_earned = 0;
    bool all_ended = true;
    const size_t first = ep2_slot_of(&tile, row) * size;
    for (size_t agent = 0; agent < size && of_agents.live[row]; ++agent) {
      const size_t from = row * size + agent, at = first + agent;
      if (status_[at] & kEnded) continue;
      rewards_[at] += reward[from];
      earned_[at] += earned[from];
      all_reward += std::abs(reward[from]);
      all_earned += std::abs(earned[from]);
      const uint8_t ending = of_agents.ending[from] & kEnded;
      status_[at] |=
          ending ? (of_agents.ending[from] & (kEnded | kSpared)) | kJustEnded
                 : 0;
      all_ended &= ending != 0;
    }
    of_envs.reward[row] = all_reward;
    of_envs.raw_reward[row] = all_earned;
    of_envs.ending[row] = all_ended ? EP2_TERMINATED : 0;
  }
}

void AgentTable::NoteTurns(int32_t env, const uint8_t* to_act) {
  uint8_t* status = &status_[env * size_];
  for (size_t agent = 0, size = size_; agent < size; ++agent) {
    status[agent] = (status[agent] & ~kWaits) | (to_act[agent] ? 0 : kWaits);
  }
}

void AgentTable::Save(int32_t env, uint8_t* to) const {
  std::memcpy(to, &returns_[env * size_], size_ * sizeof(double));
  to += size_ * sizeof(double);
  for (size_t agent = 0; agent < size_; ++agent) {
    to[agent] = status_[env * size_ + agent] & (kEnded | kWaits);
  }
}

void AgentTable::Load(int32_t env, const uint8_t* from) {
  Restart(env);
  std::memcpy(&returns_[env * size_], from, size_ * sizeof(double));
  from += size_ * sizeof(double);
  const uint8_t possible = kEnded | (roster_.takes_turns() ? kWaits : 0);
  for (size_t agent = 0; agent < size_; ++agent) {
    status_[env * size_ + agent] = from[agent] & possible;
  }
}

template <typename Real>
void AgentTable::SettleAs(const TileRows& rows, const Cut* cuts,
                          const StepArrays& to) {
  const size_t size = size_;
  // Copies, so that the compiler knows that no store below changes them.
  auto* const reward = static_cast<Real*>(to.reward);
  uint8_t *const terminated = to.terminated, *const truncated = to.truncated;
  uint8_t* const statuses = status_.data();
  double *const returns = returns_.data(), *const rewards = rewards_.data(),
                *const earned = earned_.data();
  for (int32_t row = 0; row < rows.count; ++row) {
    const Cut cut = cuts[row];
    const size_t first = rows.Env(row) * size;
    for (size_t agent = 0; agent < size; ++agent) {
      const size_t at = first + agent, shown = row * size + agent;
      uint8_t status = statuses[at];
      if (cut != Cut::kNone && (!(status & kEnded) || status & kJustEnded)) {
        if (cut == Cut::kFault) {
          status &= kWaits;
          rewards[at] = earned[at] = 0;
        }
        if (!(status & kSpared)) status |= EP2_TRUNCATED;
      }
      statuses[at] = status & (kEnded | kWaits);
      terminated[shown] = (status & EP2_TERMINATED) != 0;
      truncated[shown] = (status & EP2_TRUNCATED) != 0;
      reward[shown] = static_cast<Real>(rewards[at]);
      returns[at] += earned[at];
      rewards[at] = earned[at] = 0;
    }
  }
}

void AgentTable::Settle(const TileRows& rows, const Cut* cuts,
                        const StepArrays& to) {
  to.narrow ? SettleAs<float>(rows, cuts, to)
            : SettleAs<double>(rows, cuts, to);
}

void AgentTable::ShowEndings(int32_t env, uint8_t* terminated,
                             uint8_t* truncated) const {
  for (size_t agent = 0; agent < size_; ++agent) {
    const uint8_t status = status_[env * size_ + agent];
    terminated[agent] = (status & EP2_TERMINATED) != 0;
    truncated[agent] = (status & EP2_TRUNCATED) != 0;
  }
}

template <typename Real>
void AgentTable::ShowAs(const TileRows& rows, const uint8_t* done,
                        const ViewArrays& to) const {
  const size_t size = size_;
  auto* const episode_return = static_cast<Real*>(to.episode_return);
  uint8_t* const to_act = to.to_act;
  const uint8_t* const statuses = status_.data();
  const double* const returns = returns_.data();
  for (int32_t row = 0; row < rows.count; ++row) {
    const size_t first = rows.Env(row) * size;
    for (size_t agent = 0; agent < size; ++agent) {
      const size_t at = first + agent, shown = row * size + agent;
      episode_return[shown] = static_cast<Real>(returns[at]);
      to_act[shown] = (statuses[at] | done[row]) == 0;
    }
  }
}

void AgentTable::Show(const TileRows& rows, const uint8_t* done,
                      const ViewArrays& to) const {
  to.narrow ? ShowAs<float>(rows, done, to) : ShowAs<double>(rows, done, to);
  if (to.action_mask) CompleteMasks(rows.count, to.action_mask);
}

// A mask that is all false would make a policy's softmax NaN.
void AgentTable::CompleteMasks(int32_t rows, uint8_t* masks) const {
  const size_t width = roster_.mask_width(), size = size_;
  const uint8_t* const all_legal = all_legal_.data();
  if (!roster_.masks_actions()) {
    for (int32_t row = 0; row < rows; ++row, masks += size * width) {
      std::memcpy(masks, all_legal, size * width);
    }
    return;
  }
  for (int32_t row = 0; row < rows; ++row) {
    for (size_t agent = 0; agent < size; ++agent, masks += width) {
      if (std::any_of(masks, masks + width, [](uint8_t is) { return is; }))
        continue;
      std::memcpy(masks, all_legal + agent * width, width);
    }
  }
}

}  // namespace ep2
