// Cuts the rows of a call into pieces by their measured cost, and runs them.
#ifndef ENVPOOL2_CORE_THREADS_PIECES_H_
#define ENVPOOL2_CORE_THREADS_PIECES_H_

#include <algorithm>
#include <cstdint>

#include "envpool2/core/threads/cost_meter.h"
#include "envpool2/core/threads/scheduler.h"

namespace ep2 {

// Calls on_rows(begin, end) for each piece, on any thread. It must not throw.
template <typename OnRows>
class Pieces final : public Work {
 public:
  Pieces(int32_t rows, CostMeter& cost, OnRows on_rows)
      : rows_(rows), cost_(cost), on_rows_(on_rows) {}

  // Shared pieces start at multiples of `tile_multiple`. Returns false if
  // interrupted.
  bool Run(Scheduler& scheduler, int32_t tile_multiple, bool may_share,
           InterruptCheck interrupted) {
    const bool share = may_share && cost_.WorthSharing(rows_);
    if (share) {
      rows_per_piece_ = RoundUp(
          cost_.RowsPerPiece(rows_, scheduler.num_threads()), tile_multiple);
    }
    count_ = (int64_t{rows_} + rows_per_piece_ - 1) / rows_per_piece_;
    return scheduler.Run(*this, count_, share, interrupted);
  }

 private:
  void Do(int32_t piece) noexcept override {
    const int32_t begin = piece * rows_per_piece_;
    const int32_t rows = std::min(rows_per_piece_, rows_ - begin);
    // The first piece pays for cold caches, so the second is the sample.
    const bool timed =
        piece == std::min(1, count_ - 1) && cost_.WantsSample(rows_);
    const Clock::time_point start = timed ? Clock::now() : Clock::time_point{};
    on_rows_(begin, begin + rows);
    if (timed) cost_.Record(Clock::now() - start, rows);
  }

  const int32_t rows_;
  CostMeter& cost_;
  OnRows on_rows_;
  int32_t rows_per_piece_ = EP2_MAX_TILE, count_ = 0;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_PIECES_H_
