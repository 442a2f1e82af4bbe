#include "envpool2/core/episode/tile.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <string>
#include <utility>

#include "envpool2/core/hot_loop.h"
#include "envpool2/core/memory.h"
#include "envpool2/core/threads/interrupt.h"

namespace ep2 {
namespace {

// A flag per row, padded so that it can be read 64 at a time.
struct RowFlags {
  explicit RowFlags(int rows) : rows(rows) { std::memset(at + rows, 0, 64); }

  // Lists the rows whose flag is 1, and returns how many there are. Few turns
  // of the outer loop mean few mispredicted ends of the inner one.
  int List(int32_t* listed) const {
    int count = 0;
    for (int base = 0; base < rows; base += 64) {
      uint64_t eights[8], bits = 0;
      std::memcpy(eights, at + base, 64);
      // The product gathers the low bit of each byte in its top byte.
      for (int i = 0; i < 8; ++i)
        bits |= (eights[i] * 0x0102040810204080 >> 56) << 8 * i;
      for (; bits != 0; bits &= bits - 1)
        listed[count++] = base + __builtin_ctzll(bits);
    }
    return count;
  }

  alignas(kAlignment) uint8_t at[EP2_MAX_TILE + 64];
  int rows;
};
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

EP2_HOT_LOOP void FlagPhase(Phase phase, const uint8_t* __restrict phases,
                            const uint8_t* __restrict mask, int rows,
                            uint8_t* __restrict flags) {
  for (int i = 0; i < rows; ++i) flags[i] = (phases[i] & phase) != 0;
  if (!mask) return;
  for (int i = 0; i < rows; ++i) flags[i] &= mask[i];
}

EP2_HOT_LOOP void CountStep(const uint8_t* __restrict live,
                            const uint8_t* __restrict ending, int32_t max_steps,
                            int rows, int32_t* __restrict elapsed,
                            uint8_t* __restrict phases,
                            uint8_t* __restrict terminated,
                            uint8_t* __restrict truncated) {
  for (int i = 0; i < rows; ++i) {
    elapsed[i] += live[i];
    const uint8_t out_of_time = elapsed[i] >= max_steps;
    terminated[i] = live[i] & ending[i];
    truncated[i] = live[i] & (ending[i] >> 1 | out_of_time);
    const uint8_t ended = kEnded | (ending[i] & kKeepsReturn);
    phases[i] = terminated[i] | truncated[i] ? ended : phases[i];
  }
}

EP2_HOT_LOOP void AddTo(double* __restrict sums,
                        const double* __restrict values, int rows) {
  for (int i = 0; i < rows; ++i) sums[i] += values[i];
}

}  // namespace

Episodes::Tile::Scratch& Episodes::Tile::TakeScratch() {
  thread_local Scratch of_this_thread;
  Scratch* scratch = &of_this_thread;
  if (scratch->is_in_use) {
    own_scratch_ = std::make_unique<Scratch>();
    scratch = own_scratch_.get();
  }
  scratch->is_in_use = true;
  return *scratch;
}

Episodes::Tile::Tile(Episodes& episodes, const TileRows& rows, Results results)
    : owner_(episodes),
      entry_(episodes.task_.entry()),
      optional_(episodes.task_.optional_hooks()),
      layout_(episodes.layout_),
      rows_(rows),
      results_(results),
      scratch_(TakeScratch()),
      tile_{rows.first_env, rows.count,
            RecordFailure,  InterruptWatch::PollCurrent,
            this,           rows.envs},
      phases_(&episodes.phases_[rows.first_env]),
      elapsed_(&episodes.elapsed_[rows.first_env]),
      returns_(&episodes.returns_[rows.first_env]),
      recovery_(episodes.recovery_.get()) {
  if (!rows.envs) return;
  phases_ = gathered_phases_;
  elapsed_ = gathered_elapsed_;
  returns_ = gathered_returns_;
  for (int i = 0; i < rows.count; ++i) {
    phases_[i] = episodes.phases_[rows.envs[i]];
    elapsed_[i] = episodes.elapsed_[rows.envs[i]];
    returns_[i] = episodes.returns_[rows.envs[i]];
  }
}

void Episodes::Tile::FailAllForMemory() {
  for (int i = 0; i < rows_.count && !only_reads_; ++i) {
    const int32_t env = rows_.Env(i);
    if (phases_[i] != kNeverReset) owner_.phases_[env] = phases_[i] = kBroken;
    if (sets_streams_) owner_.seeder_.SetSeeded(env, false);
  }
  failures_.clear();
  for (int i = 0; i < rows_.count; ++i)
    failures_.push_back({rows_.Env(i), kOutOfMemory});
}

Failures Episodes::Tile::Finish() {
  if (has_lost_track_) FailAllForMemory();
  if (only_reads_ && AnyOutOfMemory(failures_)) throw std::bad_alloc();
  for (const Failure& failure : failures_) {
    // An env that fails to take its parameters may still await its first reset.
    uint8_t& phase = phases_[rows_.RowOf(failure.env)];
    if (phase != kNeverReset) phase = kBroken;
  }
  for (int i = 0; rows_.envs && i < rows_.count; ++i) {
    owner_.phases_[rows_.envs[i]] = phases_[i];
    owner_.elapsed_[rows_.envs[i]] = elapsed_[i];
    owner_.returns_[rows_.envs[i]] = returns_[i];
  }
  return std::move(failures_);
}

void Episodes::Tile::Step(const uint8_t* mask) {
  RowFlags live(rows_.count);
  FlagPhase(kRunning, phases_, mask, rows_.count, live.at);
  if (recovery_) {
    BeginRecovery();
    RefuseUnfitRows(live.at, mask);
    if (!TaskKeepsFailed()) recovery_->last_good.Prefetch(rows_);
  }
  // Before the advance, so that a remote family can send both in one message.
  if (layout_.autoreset() == Autoreset::kNextStep) RestartEnded(mask);
  Advance(live.at, mask);
  WriteView();
  if (owner_.agents_) {
    SettleAgents(mask);
    ShowAgents();
  }
  if (layout_.autoreset() == Autoreset::kSameStep) {
    CopyToFinalView();
    earned_ = nullptr;  // The step stands, whatever becomes of the resets.
    RestartEnded(mask);
    if (num_listed_ > 0) {
      WriteView(/*only_listed=*/true);
      if (owner_.agents_) ShowAgents(/*after_restart=*/true);
    }
  }
  WriteEnvIds();
}

void Episodes::Tile::Reset(const uint8_t* mask, const ResetRequest& request) {
  ep2_seed seeds[EP2_MAX_TILE];
  const ep2_seed* chosen[EP2_MAX_TILE];
  sets_streams_ = true;
  for (int i = 0; i < rows_.count; ++i) {
    if (mask && !mask[i]) continue;
    const bool seeded = owner_.seeder_.SeedFor(rows_.Env(i), rows_.row + i,
                                               request.seeds, &seeds[i]);
    if (phases_[i] & (kNeverReset | kBroken)) {
      if (recovery_) unstarted_.push_back(i);
      if (owner_.params_.IsInDoubt(rows_.Env(i)))
        GiveParams(i, owner_.params_.Row(rows_.Env(i)));
    }
    chosen[num_listed_] = seeded ? &seeds[i] : nullptr;
    listed_[num_listed_++] = i;
  }
  const auto& options =
      request.options ? *request.options : owner_.task_.reset_defaults();
  RestartListed(chosen, options.data(), false);
  if (recovery_) BeginRecovery();
  WriteRest();
  for (int i = 0; i < num_listed_ && !failures_.empty(); ++i) {
    if (chosen[i] && Failed(listed_[i])) {
      owner_.seeder_.SetSeeded(rows_.Env(listed_[i]), false);
    }
  }
}

void Episodes::Tile::RecordFailure(const ep2_tile* tile, int32_t slot,
                                   const char* message) noexcept try {
  Tile& self = *static_cast<Tile*>(tile->pool);
  const auto record = [&self](int row, const std::string& cause) {
    // What the simulator of a failed env shows is not used.
    if (self.observing_ && self.phases_[row] & kFailed) return;
    if (!self.Failed(row))
      self.failures_.push_back({self.rows_.Env(row), cause});
  };
  if (!message) message = "the task gave no cause";
  const std::string cause = MeansOutOfMemory(message) ? kOutOfMemory : message;
  if (const int row = self.rows_.RowOf(slot); row >= 0)
    return record(row, cause);
  // There is no telling which env is meant, so none of these can be trusted.
  for (int row = 0; row < self.rows_.count; ++row) {
    record(row, cause + " (the task named slot " + std::to_string(slot) +
                    ", which is not in its tile)");
  }
} catch (const std::bad_alloc&) {
  static_cast<Tile*>(tile->pool)->LoseTrack();
}

bool Episodes::Tile::Failed(int row) const {
  return std::any_of(
      failures_.begin(), failures_.end(),
      [&](const Failure& failure) { return failure.env == rows_.Env(row); });
}

void Episodes::Tile::ListEnded(const uint8_t* mask) {
  RowFlags ended(rows_.count);
  FlagPhase(kEnded, phases_, mask, rows_.count, ended.at);
  for (const Failure& failure : failures_)
    ended.at[rows_.RowOf(failure.env)] = 0;
  num_listed_ = ended.List(listed_);
}

void Episodes::Tile::RestartEnded(const uint8_t* mask) {
  ListEnded(mask);
  RestartListed(nullptr, owner_.task_.reset_defaults().data(), true);
}

void Episodes::Tile::RestartListed(const ep2_seed* const* seeds,
                                   const double* options, bool automatic) {
  if (num_listed_ == 0) return;
  const ep2_reset_args args{listed_, num_listed_, seeds, options, automatic};
  entry_.reset(envs(), &tile_, &args);
  for (int i = 0; i < num_listed_; ++i) {
    const int row = listed_[i];
    if (!(automatic && phases_[row] & kKeepsReturn)) returns_[row] = 0;
    elapsed_[row] = 0;
    phases_[row] = kRunning;
  }
}

// Rows that failed or did not advance earn nothing, whatever the family wrote
// there.
void Episodes::Tile::ZeroIdleRows(const uint8_t* mask, double* rewards) const {
  for (int i = 0; i < num_listed_; ++i) rewards[listed_[i]] = 0;
  for (const Failure& failure : failures_)
    rewards[rows_.RowOf(failure.env)] = 0;
  if (!mask) return;
  for (int i = 0; i < rows_.count; ++i) rewards[i] = mask[i] ? rewards[i] : 0;
}

const void* const* Episodes::Tile::Actions() {
  const ActionTable& table = owner_.actions_;
  const void** actions = Room(scratch_.actions, table.num_fields());
  if (rows_.envs) {
    const size_t words = table.WordsToGather(rows_.count);
    table.Gather(rows_, Room(scratch_.gathered_actions, words), actions);
    return actions;
  }
  for (int i = 0; i < table.num_fields(); ++i) {
    actions[i] = table.Row(i, rows_.first_env);
  }
  return actions;
}

void Episodes::Tile::Advance(const uint8_t* live, const uint8_t* mask) {
  const int rows = rows_.count;
  alignas(kAlignment) uint8_t ending[EP2_MAX_TILE];
  const ep2_advance_args args{live, Actions(), reward_, raw_reward_, ending};
  bool doubts_rewards = owner_.checks_rewards_;
  if (doubts_rewards && TaskKeepsFailed()) {
    doubts_rewards = optional_.advance_or_keep(envs(), &tile_, &args);
  } else {
    owner_.task_.Advance(envs(), tile_, args, {elapsed_, owner_.max_steps_});
  }

  const bool shaped = owner_.task_.spec().shapes_reward;
  if (doubts_rewards) {
    FailRowsNotFinite(live, reward_);
    if (shaped) FailRowsNotFinite(live, raw_reward_);
  }
  ZeroIdleRows(mask, reward_);
  if (shaped) ZeroIdleRows(mask, raw_reward_);
  earned_ = shaped ? raw_reward_ : reward_;
  AddTo(returns_, earned_, rows);
  WriteReals(kReward, reward_);
  CountStep(live, ending, owner_.max_steps_, rows, elapsed_, phases_,
            Output<uint8_t>(kTerminated), Output<uint8_t>(kTruncated));
}

}  // namespace ep2
