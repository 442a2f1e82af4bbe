// The part of Tile that undoes a call which the task has refused.
#include <algorithm>
#include <cstring>
#include <new>

#include "envpool2/core/episode/tile.h"

namespace ep2 {

void Episodes::Tile::BackUp(const uint8_t* mask, const Backup& backup) {
  const Backup::Bytes& bytes = backup.bytes();
  uint8_t saved[EP2_MAX_TILE];
  for (int i = 0; i < rows_.count; ++i) {
    saved[i] = bytes.snapshot > 0 && (!mask || mask[i]) &&
               owner_.HasState(rows_.Env(i));
  }
  std::memset(backup.params(rows_.row), 0, rows_.count * backup.stride());
  SaveSnapshots(saved, backup.snapshot(rows_.row), backup.stride());
  if (has_lost_track_ || AnyOutOfMemory(failures_)) throw std::bad_alloc();
  // An env that cannot be saved can still be loaded.
  for (const Failure& failure : failures_) saved[rows_.RowOf(failure.env)] = 0;

  for (int i = 0; i < rows_.count; ++i) {
    if (mask && !mask[i]) continue;
    const int32_t env = rows_.Env(i), row = rows_.row + i;
    backup.entry(row) = {/*is_taken=*/true,
                         saved[i] != 0,
                         owner_.seeder_.IsSeeded(env),
                         {phases_[i], elapsed_[i], returns_[i]}};
    if (bytes.params > 0)
      std::memcpy(backup.params(row), owner_.params_.Row(env), bytes.params);
    if (bytes.observation > 0)
      recovery_->last_good.Export(env, backup.observation(row));
  }
}

void Episodes::Tile::RollBack(const Backup& backup) {
  const Backup::Bytes& bytes = backup.bytes();
  uint8_t saved[EP2_MAX_TILE];
  for (int i = 0; i < rows_.count; ++i) {
    const int32_t row = rows_.row + i;
    saved[i] = backup.entry(row).has_snapshot;
    if (backup.entry(row).is_taken) GiveParams(i, backup.params(row));
  }
  LoadSnapshots(saved, backup.snapshot(rows_.row), backup.stride());

  for (int i = 0; i < rows_.count; ++i) {
    const int32_t env = rows_.Env(i), row = rows_.row + i;
    const Backup::Entry& entry = backup.entry(row);
    if (!entry.is_taken) continue;
    phases_[i] = entry.progress.phase;
    elapsed_[i] = entry.progress.elapsed_step;
    returns_[i] = entry.progress.episode_return;
    if (bytes.snapshot == 0) continue;
    owner_.seeder_.SetSeeded(env, entry.is_seeded && saved[i] && !Failed(i));
    if (bytes.observation > 0)
      recovery_->last_good.Import(env, backup.observation(row));
    if (!saved[i]) failures_.push_back({env, "it could not be saved"});
  }
  // An env that needed a reset before the call has lost nothing.
  const auto needed_reset = [this](const Failure& failure) {
    return phases_[rows_.RowOf(failure.env)] & (kNeverReset | kBroken);
  };
  failures_.erase(
      std::remove_if(failures_.begin(), failures_.end(), needed_reset),
      failures_.end());
}

}  // namespace ep2
