// Runs episodes a tile at a time: time limits, autoreset, returns, failures.
// Calls on different envs may overlap.
#ifndef ENVPOOL2_CORE_EPISODE_EPISODES_H_
#define ENVPOOL2_CORE_EPISODE_EPISODES_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "envpool2/core/buffers.h"
#include "envpool2/core/episode/actions.h"
#include "envpool2/core/episode/backup.h"
#include "envpool2/core/episode/failures.h"
#include "envpool2/core/episode/fields.h"
#include "envpool2/core/episode/params.h"
#include "envpool2/core/episode/progress.h"
#include "envpool2/core/episode/recovery.h"
#include "envpool2/core/episode/seeds.h"
#include "envpool2/core/selection.h"
#include "envpool2/core/state/state_format.h"
#include "envpool2/core/task/result_layout.h"
#include "envpool2/core/task/task.h"

namespace ep2 {

// Masks have one byte per row of the call, 0 or 1; null lets all through.
struct ResetRequest {
  const uint8_t* mask = nullptr;
  Seeds seeds;
  const std::vector<double>* options = nullptr;  // null: the defaults
};

class Episodes {
 public:
  static constexpr int64_t kBytesPerEnv = 16;

  Episodes(const Task& task, const ResultLayout& layout,
           const PoolSettings& settings, const Seeds& first_seeds,
           FailureLog& log);

  // Each throws if some env is in no state for the call.
  void RequireSteppable(const Selection& selection, const uint8_t* mask) const;
  void RequireResettable(const Selection& selection, const uint8_t* mask) const;
  void RequireStarted(const Selection& selection) const;
  void RequireSavable(const Selection& selection) const;
  // Each throws unless all rows can be used. States are rows of `row_bytes`;
  // the result is what to load, as StateFormat::Accept gives it.
  const uint8_t* AcceptStates(const Selection& selection, const uint8_t* mask,
                              const uint8_t* states, size_t row_bytes,
                              std::vector<uint8_t>& upgraded) const;
  void CheckParams(const Selection& selection, const uint8_t* mask,
                   const ParamArray* arrays) const;
  bool WasReset(int32_t env) const { return phases_[env] != kNeverReset; }
  bool IsBroken(int32_t env) const { return phases_[env] == kBroken; }
  // Whether the task can be asked to save the env. A broken one still has its
  // random stream, but if it is in another process, that may be stuck.
  bool HasState(int32_t env) const {
    if (!IsBroken(env)) return WasReset(env);
    return seeder_.IsSeeded(env) && !task_.spec().remote;
  }
  // Tasks build an env at its first use. Throws std::bad_alloc unless there is
  // room for those of these envs that were never reset.
  void RequireRoom(const TileRows& rows) const;

  // Every array has the rows of the whole call.
  Failures Step(const TileRows& rows, const uint8_t* mask, Results results);
  Failures Reset(const TileRows& rows, const ResetRequest& request,
                 Results results);
  Failures Save(const TileRows& rows, uint8_t* states);
  Failures Load(const TileRows& rows, const uint8_t* mask,
                const uint8_t* states, const Seeds& seeds, Results results);
  Failures GetFields(const TileRows& rows, const FieldArrays& arrays);
  // `results` may be empty.
  Failures SetFields(const TileRows& rows, const uint8_t* mask,
                     const FieldArrays& arrays, Results results);
  Failures SetParams(const TileRows& rows, const uint8_t* mask,
                     const ParamArray* arrays);
  Failures Render(const TileRows& rows, uint8_t* frames);

  // Sizes of a Backup, for a change of parameters and for one of states.
  Backup::Bytes BytesOfParams() const { return {params_.row_bytes()}; }
  Backup::Bytes BytesOfStates() const;
  // Changes no env, even if it throws std::bad_alloc.
  void BackUp(const TileRows& rows, const uint8_t* mask, const Backup& backup);
  // Returns the envs that it could not put back.
  Failures RollBack(const TileRows& rows, const Backup& backup);

  // For pure envs, whose states pass through these envs with no stored format
  // around them. Here the arrays start at the tile's first row. Null `params`
  // leaves each env its own.
  Failures Restore(const TileRows& rows, const uint8_t* params,
                   const uint8_t* snapshots, size_t stride);
  Failures Extract(const TileRows& rows, uint8_t* snapshots, size_t stride);
  Failures Observe(const TileRows& rows, Results results);
  // The autoreset of the envs that have ended, with no step around it.
  Failures Restart(const TileRows& rows);
  Failures Reseed(const TileRows& rows, const Seeds& seeds);
  ProgressArrays progress() const {
    return {phases_.data(), elapsed_.data(), returns_.data()};
  }

  // The caller will not see what a call did, so its envs need a reset.
  void Abandon(const Selection& selection, const uint8_t* mask);

  // Checks the actions of a step, and keeps them for it.
  void StageActions(const Selection& selection, const ActionArray* arrays,
                    const uint8_t* mask) {
    actions_.Stage(selection, arrays, mask,
                   recovery_ ? &recovery_->invalid_actions : nullptr);
  }
  const ParamTable& params() const { return params_; }
  AgentTable* agents() const { return agents_; }  // null if there are none
  Seeder& seeder() { return seeder_; }

 private:
  class Tile;

  template <typename Call>
  Failures OnTile(const TileRows& rows, Results results, Call call);
  [[noreturn]] void ThrowUnfit(int32_t env) const;

  const Task& task_;
  const ResultLayout& layout_;
  const int32_t max_steps_;
  const bool checks_rewards_;
  Task::Envs envs_;
  AgentTable* const agents_;
  ActionTable actions_;
  Seeder seeder_;
  ParamTable params_;
  const StateFormat format_;
  Array<uint8_t> phases_;
  Array<int32_t> elapsed_;
  Array<double> returns_;
  const std::unique_ptr<Recovery> recovery_;  // null if faults are raised
  FailureLog& log_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_EPISODES_H_
