#include "envpool2/core/threads/task_pieces.h"

#include <algorithm>
#include <utility>

namespace ep2 {

TaskPieces::TaskPieces(const Selection& selection,
                       const std::vector<int32_t>& task_ends,
                       std::vector<CostMeter>& costs, OnRows on_rows)
    : costs_(costs),
      on_rows_(std::move(on_rows)),
      rows_of_task_(task_ends.size()) {
  for (const ep2::Run& run : selection.runs()) {
    auto end = std::upper_bound(task_ends.begin(), task_ends.end(), run.env);
    for (int32_t done = 0; done < run.count; ++end) {
      const auto task = static_cast<int32_t>(end - task_ends.begin());
      const int32_t rows = std::min(run.count, *end - run.env) - done;
      if (stretches_.empty() || stretches_.back().task != task) {
        stretches_.push_back({task, run.row + done, run.row + done, false});
      }
      stretches_.back().end += rows;
      rows_of_task_[task] += rows;
      done += rows;
    }
  }
}

bool TaskPieces::Run(Scheduler& scheduler, int32_t tile_multiple,
                     InterruptCheck interrupted) {
  float nanos = 0;
  for (size_t task = 0; task < costs_.size(); ++task) {
    nanos += costs_[task].NanosFor(rows_of_task_[task]);
  }
  const bool share = CostMeter::WorthSharingNanos(nanos);
  for (const Piece& stretch : stretches_) {
    CostMeter& cost = costs_[stretch.task];
    const int32_t rows = stretch.end - stretch.begin;
    const int32_t size =
        share ? RoundUp(cost.RowsPerPiece(rows, scheduler.num_threads()),
                        tile_multiple)
              : EP2_MAX_TILE;
    const size_t first = pieces_.size();
    for (int32_t row = stretch.begin; row < stretch.end; row += size) {
      pieces_.push_back(
          {stretch.task, row, std::min(row + size, stretch.end), false});
    }
    // One sample for each task. Its first piece pays for cold caches, so that
    // is the second, if it is a whole one.
    if (const int32_t all = std::exchange(rows_of_task_[stretch.task], 0)) {
      pieces_[first + (rows >= 2 * size)].timed = cost.WantsSample(all);
    }
  }
  return scheduler.Run(*this, static_cast<int32_t>(pieces_.size()), share,
                       interrupted);
}

void TaskPieces::Do(int32_t index) noexcept {
  const auto [task, begin, end, timed] = pieces_[index];
  const Clock::time_point start = timed ? Clock::now() : Clock::time_point{};
  on_rows_(begin, end);
  if (timed) costs_[task].Record(Clock::now() - start, end - begin);
}

}  // namespace ep2
