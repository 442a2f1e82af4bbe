#include "envpool2/core/selection.h"

#include "envpool2/core/error.h"

namespace ep2 {

Selection Selection::All(int32_t num_envs) {
  Selection selection;
  selection.Append(0, num_envs, num_envs);
  return selection;
}

void Selection::Append(int64_t first, int64_t count, int32_t num_envs) {
  if (first < 0 || first > num_envs - count) {
    Throw(Fault::kIndex, "env_id ",
          first < 0 ? first : std::max<int64_t>(first, num_envs),
          " is out of range: the pool has envs 0 to ", num_envs - 1);
  }
  const Run added{static_cast<int32_t>(first), rows_,
                  static_cast<int32_t>(count)};
  if (!runs_.empty() && runs_.back().env + runs_.back().count == added.env) {
    runs_.back().count += added.count;
  } else {
    runs_.push_back(added);
  }
  ascending_ = ascending_ && added.env >= past_highest_;
  lowest_ = std::min(lowest_, added.env);
  past_highest_ = std::max(past_highest_, added.env + added.count);
  rows_ += added.count;
  // Some env is in twice. Stopping here also keeps rows_ from overflowing.
  if (rows_ > num_envs) RefuseRepeats();
}

std::vector<int32_t> Selection::Ids() const {
  std::vector<int32_t> ids(rows_);
  ForEachRow([&ids](int32_t env, int32_t row) { ids[row] = env; });
  return ids;
}

std::vector<Run> Selection::SortedRuns() const {
  std::vector<Run> sorted = runs_;
  std::sort(sorted.begin(), sorted.end(),
            [](const Run& a, const Run& b) { return a.env < b.env; });
  return sorted;
}

void Selection::RefuseRepeats() const {
  if (ascending_) return;
  int32_t covered = 0;
  for (const Run& run : SortedRuns()) {
    if (run.env < covered) {
      Throw(Fault::kValue, "env ", run.env,
            " is named twice; a call takes each env at most once");
    }
    covered = run.env + run.count;
  }
}

void Selection::RequireWithin(const Selection& other) const {
  const std::vector<Run> allowed = other.SortedRuns();
  ForEachRow([&](int32_t env, int32_t) {
    const auto run = std::partition_point(
        allowed.begin(), allowed.end(),
        [env](const Run& run) { return run.env + run.count <= env; });
    if (run == allowed.end() || run->env > env) {
      Throw(Fault::kIndex, "env_id ", env, " is not among the handle's rows");
    }
  });
}

}  // namespace ep2
