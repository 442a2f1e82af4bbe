// The part of Tile that saves, loads, changes and draws states.
#include <algorithm>
#include <cstring>

#include "envpool2/core/episode/tile.h"

namespace ep2 {

void Episodes::Tile::Save(uint8_t* states) {
  const StateFormat& format = owner_.format_;
  const size_t stride = format.row_bytes();
  only_reads_ = true;
  // A family that leaves a gap must not give away what was in the memory.
  std::memset(states, 0, rows_.count * stride);
  entry_.save(envs(), &tile_, states + format.snapshot_offset(), stride);
  for (int i = 0; i < rows_.count; ++i, states += stride) {
    if (const size_t bytes = owner_.params_.row_bytes()) {
      std::memcpy(states + StateFormat::kHeaderBytes,
                  owner_.params_.Row(rows_.Env(i)), bytes);
    }
    // Only a pickle saves a broken env, and it notes which those are.
    const uint8_t phase = phases_[i] == kBroken ? +kEnded : phases_[i];
    format.Seal({phase, elapsed_[i], returns_[i]}, states);
  }
}

void Episodes::Tile::Load(const uint8_t* mask, const uint8_t* states,
                          const Seeds& seeds) {
  const StateFormat& format = owner_.format_;
  const size_t stride = format.row_bytes();
  sets_streams_ = true;
  for (int i = 0; i < rows_.count; ++i) {
    if (mask && !mask[i]) continue;
    const uint8_t* state = states + i * stride;
    GiveParams(i, state + StateFormat::kHeaderBytes);
    const Progress progress = StateFormat::ProgressOf(state);
    phases_[i] = progress.phase;
    elapsed_[i] = progress.elapsed_step;
    returns_[i] = progress.episode_return;
    // A row does not hold the last good observation of a failed env.
    if (progress.phase & kFailed) recovery_->last_good.Forget(rows_.Env(i));
  }
  LoadSnapshots(mask, states + format.snapshot_offset(), stride);
  if (seeds.values) Reseed(mask, seeds);
  for (int i = 0; i < rows_.count; ++i) {
    if (!mask || mask[i]) owner_.seeder_.SetSeeded(rows_.Env(i), !Failed(i));
  }
  WriteRest();
}

// A family loads whole tiles, so each run of chosen rows is a tile of its own.
// Calls call(tile, its first row) for each.
template <typename Call>
void Episodes::Tile::ForEachRun(const uint8_t* mask, Call call) {
  for (int begin = 0, end; begin < rows_.count; begin = end + 1) {
    end = mask ? std::find(mask + begin, mask + rows_.count, 0) - mask
               : rows_.count;
    if (end == begin) continue;
    ep2_tile run = tile_;
    run.first = rows_.Env(begin);
    run.count = end - begin;
    if (run.slots) run.slots += begin;
    call(run, begin);
  }
}

void Episodes::Tile::LoadSnapshots(const uint8_t* mask,
                                   const uint8_t* snapshots, size_t stride) {
  ForEachRun(mask, [&](const ep2_tile& run, int begin) {
    entry_.load(envs(), &run, snapshots + begin * stride, stride);
  });
}

void Episodes::Tile::Restore(const uint8_t* params, const uint8_t* snapshots,
                             size_t stride) {
  for (int i = 0; params && i < rows_.count; ++i) {
    GiveParams(i, params + i * owner_.params_.row_bytes());
  }
  entry_.load(envs(), &tile_, snapshots, stride);
}

void Episodes::Tile::SaveSnapshots(const uint8_t* mask, uint8_t* snapshots,
                                   size_t stride) {
  ForEachRun(mask, [&](const ep2_tile& run, int begin) {
    entry_.save(envs(), &run, snapshots + begin * stride, stride);
  });
}

void Episodes::Tile::Extract(uint8_t* snapshots, size_t stride) {
  entry_.save(envs(), &tile_, snapshots, stride);
}

void Episodes::Tile::Reseed(const uint8_t* mask, const Seeds& seeds) {
  ep2_seed values[EP2_MAX_TILE];
  const ep2_seed* chosen[EP2_MAX_TILE];
  for (int i = 0; i < rows_.count; ++i) {
    const bool given = owner_.seeder_.GivenSeed(rows_.Env(i), rows_.row + i,
                                                seeds, &values[i]);
    chosen[i] =
        given && (!mask || mask[i]) && !Failed(i) ? &values[i] : nullptr;
  }
  optional_.reseed(envs(), &tile_, chosen);
}

void Episodes::Tile::GetFields(const FieldArrays& arrays) {
  only_reads_ = true;
  const Task& task = owner_.task_;
  const size_t stride = task.spec().state_bytes;
  uint8_t* snapshots = Room(scratch_.snapshots, rows_.count * stride);
  std::memset(snapshots, 0, rows_.count * stride);
  entry_.save(envs(), &tile_, snapshots, stride);
  for (int i = 0; i < rows_.count; ++i) {
    ReadSnapshot(task, owner_.params_.Row(rows_.Env(i)), snapshots + i * stride,
                 arrays, rows_.row + i);
  }
}

void Episodes::Tile::SetFields(const uint8_t* mask, const FieldArrays& arrays) {
  const Task& task = owner_.task_;
  const size_t stride = task.spec().state_bytes;
  uint8_t* snapshots = Room(scratch_.snapshots, rows_.count * stride);
  ForEachRun(mask, [&](const ep2_tile& run, int begin) {
    std::memset(snapshots, 0, run.count * stride);
    entry_.save(envs(), &run, snapshots, stride);
    for (int i = 0; i < run.count; ++i) {
      PatchSnapshot(task, arrays, rows_.row + begin + i,
                    snapshots + i * stride);
    }
    entry_.load(envs(), &run, snapshots, stride);
    if (optional_.refresh) optional_.refresh(envs(), &run);
  });
  if (results_.arrays) WriteRest();
}

void Episodes::Tile::SetParams(const uint8_t* mask, const ParamArray* arrays) {
  double* merged = Room(scratch_.params, owner_.params_.width());
  for (int i = 0; i < rows_.count; ++i) {
    if (mask && !mask[i]) continue;
    owner_.params_.Merge(rows_.Env(i), arrays, rows_.row + i, merged);
    GiveParams(i, merged);
  }
}

void Episodes::Tile::GiveParams(int row, const void* values) {
  const int32_t env = rows_.Env(row);
  if (!owner_.params_.Store(env, values)) return;
  entry_.set_params(envs(), &tile_, row, owner_.params_.Row(env));
  owner_.params_.SetInDoubt(env, has_lost_track_ || Failed(row));
}

void Episodes::Tile::Render(uint8_t* frames) {
  only_reads_ = true;
  std::memset(frames, 0, rows_.count * owner_.task_.frame_bytes());
  optional_.render(envs(), &tile_, frames);
}

}  // namespace ep2
