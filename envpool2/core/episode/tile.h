// One call's work on one tile of envs. Only Episodes uses it. Its members are
// in six files: tile.cc moves episodes on, tile_results.cc writes what the
// caller gets, tile_agents.cc spreads that over agents, tile_faults.cc ends
// failed episodes, tile_state.cc saves and changes states, and tile_backup.cc
// undoes such changes.
#ifndef ENVPOOL2_CORE_EPISODE_TILE_H_
#define ENVPOOL2_CORE_EPISODE_TILE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "envpool2/core/episode/episodes.h"

namespace ep2 {

class Episodes::Tile {
 public:
  Tile(Episodes& episodes, const TileRows& rows, Results results);
  ~Tile() { scratch_.is_in_use = false; }

  // Masks, states and frames start at the tile's first row.
  void Step(const uint8_t* mask);
  void Reset(const uint8_t* mask, const ResetRequest& request);
  void Save(uint8_t* states);
  void Load(const uint8_t* mask, const uint8_t* states, const Seeds& seeds);
  void GetFields(const FieldArrays& arrays);
  void SetFields(const uint8_t* mask, const FieldArrays& arrays);
  void SetParams(const uint8_t* mask, const ParamArray* arrays);
  void Render(uint8_t* frames);
  void BackUp(const uint8_t* mask, const Backup& backup);
  void RollBack(const Backup& backup);

  // Parts of the above, for pure envs.
  void Restore(const uint8_t* params, const uint8_t* snapshots, size_t stride);
  void Extract(uint8_t* snapshots, size_t stride);
  void Observe() {
    WriteView();
    if (owner_.agents_) ShowAgents();
  }
  void Restart() { RestartEnded(nullptr); }
  void Reseed(const uint8_t* mask, const Seeds& seeds);

  // Memory has run out, so there is no telling which envs have failed.
  void LoseTrack() { has_lost_track_ = true; }
  // Ends the call: marks the envs that failed as broken, and returns them.
  Failures Finish();

 private:
  // Memory that grows to the largest size that its thread has needed.
  struct Scratch {
    bool is_in_use = false;
    std::vector<const void*> actions;
    std::vector<void*> fields;
    std::vector<uint64_t> wide_values, gathered_actions;
    std::vector<double> params;
    std::vector<uint8_t> snapshots;
  };
  template <typename T>
  static T* Room(std::vector<T>& storage, size_t count) {
    if (storage.size() < count) storage.resize(count);
    return storage.data();
  }

  Scratch& TakeScratch();
  static void RecordFailure(const ep2_tile* tile, int32_t slot,
                            const char* message) noexcept;
  void FailAllForMemory();
  bool Failed(int row) const;
  void* envs() const { return owner_.envs_.get(); }

  void ListEnded(const uint8_t* mask);
  void RestartListed(const ep2_seed* const* seeds, const double* options,
                     bool automatic);
  void RestartEnded(const uint8_t* mask);
  void ZeroIdleRows(const uint8_t* mask, double* rewards) const;
  const void* const* Actions();
  void Advance(const uint8_t* live, const uint8_t* mask);

  size_t RowBytes(int column) const {
    return layout_.columns()[column].RowBytes(results_.narrow);
  }
  template <typename T = std::byte>
  T* Output(int column) const {
    void* start = static_cast<std::byte*>(results_.arrays[column]) +
                  rows_.row * RowBytes(column);
    return static_cast<T*>(start);
  }
  void WriteReals(int column, const double* values) const;
  void WriteEnvIds() const;
  // `only_listed` says that it was written before, and that only the listed
  // rows have changed since.
  void WriteView(bool only_listed = false);
  void CopyToFinalView() const;
  // Writes all results of a call that took no step.
  void WriteRest();

  // For a task with agents. Each comes after a WriteView.
  void SettleAgents(const uint8_t* mask);
  void ShowAgents(bool after_restart = false) const;

  // From here on in this call, a failure ends its episode and is not raised.
  void BeginRecovery() { ends_failed_ = true; }
  // Whether a failed env still shows its last good observation, so that the
  // pool needs no copy of it until then.
  bool TaskKeepsFailed() const { return optional_.advance_or_keep; }
  // Fails the rows that cannot take this step, and takes them out of `live`.
  void RefuseUnfitRows(uint8_t* live, const uint8_t* mask);
  void FailRowsNotFinite(const uint8_t* live, const double* rewards);
  void EndFailedEpisodes();
  // Puts the last good observation, and zeros for info, in the rows of failed
  // envs. The others' observations are their last good ones from now on.
  void ReplaceFailedFields(void* const* fields, bool only_listed);

  template <typename Call>
  void ForEachRun(const uint8_t* mask, Call call);
  void SaveSnapshots(const uint8_t* mask, uint8_t* snapshots, size_t stride);
  void LoadSnapshots(const uint8_t* mask, const uint8_t* snapshots,
                     size_t stride);
  void GiveParams(int row, const void* values);

  Episodes& owner_;
  const ep2_task& entry_;
  const ep2_task_extension& optional_;
  const ResultLayout& layout_;
  const TileRows rows_;
  const Results results_;
  // For a call from a signal handler, whose thread is in another pool's tile.
  std::unique_ptr<Scratch> own_scratch_;
  Scratch& scratch_;
  Failures failures_;
  bool has_lost_track_ = false;
  // What the call does to its envs.
  bool only_reads_ = false, sets_streams_ = false;
  const ep2_tile tile_;
  // A value for each row. These point into the pool's arrays or, for envs that
  // are not consecutive, to copies that Finish writes back.
  uint8_t* phases_;
  int32_t* elapsed_;
  double* returns_;
  uint8_t gathered_phases_[EP2_MAX_TILE];
  int32_t gathered_elapsed_[EP2_MAX_TILE];
  double gathered_returns_[EP2_MAX_TILE];
  // The rows to reset.
  int32_t listed_[EP2_MAX_TILE];
  int num_listed_ = 0;
  alignas(kAlignment) double reward_[EP2_MAX_TILE], raw_reward_[EP2_MAX_TILE];

  // The rest serves on_error="truncate".
  Recovery* const recovery_;  // null without it
  bool ends_failed_ = false, observing_ = false, any_ended_ = false;
  uint8_t failed_[EP2_MAX_TILE];  // in this call; set only if any_ended_
  // What this step has added to the returns, while a failure may still undo it.
  const double* earned_ = nullptr;
  // Rows that have no episode to end, so a failure of their reset is raised.
  std::vector<int> unstarted_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_TILE_H_
