// The envs that a call acts on, in the order of its rows.
#ifndef ENVPOOL2_CORE_SELECTION_H_
#define ENVPOOL2_CORE_SELECTION_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "envpool2/abi.h"

namespace ep2 {

// Consecutive envs in consecutive rows.
struct Run {
  int32_t env, row, count;
};

// Up to EP2_MAX_TILE consecutive rows of a call, and their envs.
struct TileRows {
  int32_t first_env, row, count;
  const int32_t* envs = nullptr;  // of each row; null if they are consecutive

  int32_t Env(int32_t index) const {
    return envs ? envs[index] : first_env + index;
  }
  // The inverse of Env; -1 for an env that is not here.
  int32_t RowOf(int32_t env) const {
    const int64_t index = envs ? std::find(envs, envs + count, env) - envs
                               : int64_t{env} - first_env;
    return index >= 0 && index < count ? static_cast<int32_t>(index) : -1;
  }
};

class Selection {
 public:
  Selection() = default;
  static Selection All(int32_t num_envs);

  // Throws on an id that is out of range or repeated.
  template <typename Id>
  static Selection Of(const Id* ids, size_t count, int32_t num_envs) {
    Selection selection;
    for (size_t i = 0; i < count; ++i) selection.Append(ids[i], 1, num_envs);
    selection.RefuseRepeats();
    return selection;
  }

  // Adds envs first, first + 1, ... Throws if one is out of range.
  void Append(int64_t first, int64_t count, int32_t num_envs);
  void RefuseRepeats() const;
  // Throws unless `other` has all of these envs.
  void RequireWithin(const Selection& other) const;
  std::vector<int32_t> Ids() const;
  // The runs, by env.
  std::vector<Run> SortedRuns() const;

  const std::vector<Run>& runs() const { return runs_; }
  int32_t rows() const { return rows_; }
  // All envs lie in [lowest, past_highest).
  int32_t lowest() const { return lowest_; }
  int32_t past_highest() const { return past_highest_; }

  // Visits rows [begin, end) in tiles. A tile ends where its run does, unless
  // `gather` lets it go on with envs that are not consecutive.
  template <typename Visit>
  void ForEachTile(int32_t begin, int32_t end, bool gather, Visit visit) const {
    auto run = std::partition_point(
        runs_.begin(), runs_.end(),
        [begin](const Run& run) { return run.row + run.count <= begin; });
    int32_t envs[EP2_MAX_TILE];
    for (int32_t row = begin; row < end;) {
      if (row == run->row + run->count) ++run;
      const int32_t most = std::min(end - row, int32_t{EP2_MAX_TILE});
      TileRows tile{run->env + (row - run->row), row,
                    std::min(most, run->row + run->count - row)};
      if (gather && tile.count < most) {
        for (int32_t i = 0; i < most; ++i) {
          if (row + i == run->row + run->count) ++run;
          envs[i] = run->env + (row + i - run->row);
        }
        tile.count = most;
        tile.envs = envs;
      }
      visit(tile);
      row += tile.count;
    }
  }

  // Calls visit(env, row) for every row.
  template <typename Visit>
  void ForEachRow(Visit visit) const {
    for (const Run& run : runs_) {
      for (int32_t i = 0; i < run.count; ++i) visit(run.env + i, run.row + i);
    }
  }

 private:
  std::vector<Run> runs_;
  int32_t rows_ = 0;
  int32_t lowest_ = INT32_MAX, past_highest_ = 0;
  bool ascending_ = true;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_SELECTION_H_
