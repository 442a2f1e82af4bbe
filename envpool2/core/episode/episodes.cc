#include "envpool2/core/episode/episodes.h"

#include <algorithm>
#include <new>

#include "envpool2/core/episode/tile.h"
#include "envpool2/core/error.h"
#include "envpool2/core/memory.h"
#include "envpool2/core/threads/float_mode.h"

namespace ep2 {
namespace {

const uint8_t* MaskOf(const TileRows& rows, const uint8_t* mask) {
  return mask ? mask + rows.row : nullptr;
}

}  // namespace

Episodes::Episodes(const Task& task, const ResultLayout& layout,
                   const PoolSettings& settings, const Seeds& first_seeds,
                   FailureLog& log)
    : task_(task),
      layout_(layout),
      max_steps_(settings.max_episode_steps > 0 ? settings.max_episode_steps
                                                : INT32_MAX),
      checks_rewards_(settings.checks_rewards ||
                      settings.on_error == OnError::kTruncate),
      envs_(task.Create(settings.num_envs)),
      agents_(task.AgentsOf(envs_.get())),
      actions_(task.spec().action, settings.num_envs, agents_),
      seeder_(settings.num_envs, first_seeds),
      params_(task.spec(), settings.num_envs),
      format_(task, settings),
      phases_(settings.num_envs),
      elapsed_(settings.num_envs),
      returns_(settings.num_envs),
      recovery_(settings.on_error == OnError::kTruncate
                    ? std::make_unique<Recovery>(task.spec().observation,
                                                 settings.num_envs)
                    : nullptr),
      log_(log) {
  std::fill_n(phases_.data(), settings.num_envs, kNeverReset);
  for (int32_t env = 0; task.composition() && env < settings.num_envs; ++env) {
    const double* defaults = task.composition()->ParamDefaults(env);
    if (defaults) params_.Store(env, defaults);
  }
}

void Episodes::ThrowUnfit(int32_t env) const {
  if (phases_[env] == kNeverReset) {
    Throw(Fault::kRuntime, "env ", env,
          " has not been reset: call reset first");
  }
  Throw(Fault::kRuntime, "env ", env,
        phases_[env] == kBroken
            ? " failed or was interrupted in an earlier call"
            : " has ended its episode, and autoreset is disabled",
        ": reset it first");
}

void Episodes::RequireSteppable(const Selection& selection,
                                const uint8_t* mask) const {
  const bool manual = layout_.autoreset() == Autoreset::kDisabled;
  const uint8_t unfit = kNeverReset | kBroken | (manual ? kEnded : 0);
  for (const Run& run : selection.runs()) {
    if (!(PhasesAmong(&phases_[run.env], run.count) & unfit)) continue;
    for (int32_t i = 0; i < run.count; ++i) {
      const int32_t env = run.env + i;
      const uint8_t phase = phases_[env] & unfit;
      const bool masked_out = mask && !mask[run.row + i];
      if (phase == kNeverReset || (phase && !masked_out)) ThrowUnfit(env);
    }
  }
}

void Episodes::RequireResettable(const Selection& selection,
                                 const uint8_t* mask) const {
  if (!mask) return;
  selection.ForEachRow([&](int32_t env, int32_t row) {
    if (!mask[row] && phases_[env] == kNeverReset) {
      Throw(Fault::kRuntime, "the mask leaves out env ", env,
            ", which has no observation yet: reset it too");
    }
  });
}

void Episodes::RequireStarted(const Selection& selection) const {
  selection.ForEachRow([this](int32_t env, int32_t) {
    if (phases_[env] & (kNeverReset | kBroken)) ThrowUnfit(env);
  });
}

void Episodes::RequireSavable(const Selection& selection) const {
  format_.RequireSnapshots();
  RequireStarted(selection);
}

const uint8_t* Episodes::AcceptStates(const Selection& selection,
                                      const uint8_t* mask,
                                      const uint8_t* states, size_t row_bytes,
                                      std::vector<uint8_t>& upgraded) const {
  format_.RequireSnapshots();
  states = format_.Accept(states, row_bytes, selection.rows(), upgraded, mask);
  selection.ForEachRow([&](int32_t env, int32_t row) {
    if (mask && !mask[row]) return;
    const uint8_t* state = states + row * format_.row_bytes();
    if (const Composition* composition = task_.composition()) {
      composition->CheckSnapshot(env, row, state + format_.snapshot_offset());
    }
    params_.Check(env, state + StateFormat::kHeaderBytes);
  });
  return states;
}

void Episodes::CheckParams(const Selection& selection, const uint8_t* mask,
                           const ParamArray* arrays) const {
  std::vector<double> merged(params_.width());
  selection.ForEachRow([&](int32_t env, int32_t row) {
    if (mask && !mask[row]) return;
    params_.Merge(env, arrays, row, merged.data());
    params_.Check(env, merged.data());
  });
}

template <typename Call>
Failures Episodes::OnTile(const TileRows& rows, Results results, Call call) {
  const StandardFloats floats;
  Tile tile(*this, rows, results);
  try {
    call(tile);
  } catch (const std::bad_alloc&) {
    tile.LoseTrack();
  }
  return tile.Finish();
}

void Episodes::RequireRoom(const TileRows& rows) const {
  if (task_.spec().remote) return;
  const uint8_t* phases = &phases_[rows.first_env];
  if (!rows.envs && !(PhasesAmong(phases, rows.count) & kNeverReset)) return;
  size_t unbuilt = 0;
  for (int32_t i = 0; i < rows.count; ++i) unbuilt += !WasReset(rows.Env(i));
  if (unbuilt > 0) RequireHeadroom(unbuilt * task_.spec().bytes_per_env);
}

Backup::Bytes Episodes::BytesOfStates() const {
  return {params_.row_bytes(), static_cast<size_t>(task_.spec().state_bytes),
          recovery_ ? recovery_->last_good.BytesPerEnv() : 0};
}

void Episodes::BackUp(const TileRows& rows, const uint8_t* mask,
                      const Backup& backup) {
  const StandardFloats floats;
  Tile(*this, rows, {}).BackUp(MaskOf(rows, mask), backup);
}

Failures Episodes::RollBack(const TileRows& rows, const Backup& backup) {
  return OnTile(rows, {}, [&](Tile& tile) { tile.RollBack(backup); });
}

Failures Episodes::Step(const TileRows& rows, const uint8_t* mask,
                        Results results) {
  return OnTile(rows, results,
                [&](Tile& tile) { tile.Step(MaskOf(rows, mask)); });
}

Failures Episodes::Reset(const TileRows& rows, const ResetRequest& request,
                         Results results) {
  return OnTile(rows, results, [&](Tile& tile) {
    tile.Reset(MaskOf(rows, request.mask), request);
  });
}

Failures Episodes::Save(const TileRows& rows, uint8_t* states) {
  return OnTile(rows, {}, [&](Tile& tile) {
    tile.Save(states + rows.row * format_.row_bytes());
  });
}

Failures Episodes::Load(const TileRows& rows, const uint8_t* mask,
                        const uint8_t* states, const Seeds& seeds,
                        Results results) {
  return OnTile(rows, results, [&](Tile& tile) {
    tile.Load(MaskOf(rows, mask), states + rows.row * format_.row_bytes(),
              seeds);
  });
}

Failures Episodes::GetFields(const TileRows& rows, const FieldArrays& arrays) {
  return OnTile(rows, {}, [&](Tile& tile) { tile.GetFields(arrays); });
}

Failures Episodes::SetFields(const TileRows& rows, const uint8_t* mask,
                             const FieldArrays& arrays, Results results) {
  return OnTile(rows, results, [&](Tile& tile) {
    tile.SetFields(MaskOf(rows, mask), arrays);
  });
}

Failures Episodes::SetParams(const TileRows& rows, const uint8_t* mask,
                             const ParamArray* arrays) {
  return OnTile(rows, {}, [&](Tile& tile) {
    tile.SetParams(MaskOf(rows, mask), arrays);
  });
}

Failures Episodes::Render(const TileRows& rows, uint8_t* frames) {
  return OnTile(rows, {}, [&](Tile& tile) {
    tile.Render(frames + rows.row * task_.frame_bytes());
  });
}

Failures Episodes::Restore(const TileRows& rows, const uint8_t* params,
                           const uint8_t* snapshots, size_t stride) {
  return OnTile(rows, {},
                [&](Tile& tile) { tile.Restore(params, snapshots, stride); });
}

Failures Episodes::Extract(const TileRows& rows, uint8_t* snapshots,
                           size_t stride) {
  return OnTile(rows, {}, [&](Tile& tile) { tile.Extract(snapshots, stride); });
}

Failures Episodes::Observe(const TileRows& rows, Results results) {
  return OnTile(rows, results, [&](Tile& tile) { tile.Observe(); });
}

Failures Episodes::Restart(const TileRows& rows) {
  return OnTile(rows, {}, [](Tile& tile) { tile.Restart(); });
}

Failures Episodes::Reseed(const TileRows& rows, const Seeds& seeds) {
  return OnTile(rows, {}, [&](Tile& tile) { tile.Reseed(nullptr, seeds); });
}

void Episodes::Abandon(const Selection& selection, const uint8_t* mask) {
  selection.ForEachRow([&](int32_t env, int32_t row) {
    if ((!mask || mask[row]) && phases_[env] != kNeverReset) {
      phases_[env] = kBroken;
    }
  });
}

}  // namespace ep2
