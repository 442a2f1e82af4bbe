#include "envpool2/core/threads/dispatcher.h"

#include <algorithm>
#include <mutex>
#include <utility>

namespace ep2 {
namespace {

template <typename OnTile>
class TiledWork final : public Work {
 public:
  TiledWork(const Selection& selection, int32_t rows_per_piece, CostMeter& cost,
            OnTile on_tile)
      : selection_(selection),
        rows_per_piece_(rows_per_piece),
        cost_(cost),
        on_tile_(on_tile) {}

  int32_t pieces() const {
    return (selection_.rows() + rows_per_piece_ - 1) / rows_per_piece_;
  }
  Failures& failures() { return failures_; }

  void Do(int32_t piece) noexcept override {
    const int32_t begin = piece * rows_per_piece_;
    const int32_t end = std::min(begin + rows_per_piece_, selection_.rows());
    // The first piece pays for cold caches, so the second is the sample.
    const bool timed = piece == std::min(1, pieces() - 1) &&
                       cost_.WantsSample(selection_.rows());
    const Clock::time_point start = timed ? Clock::now() : Clock::time_point{};
    selection_.ForEachTile(begin, end, [this](Run run) {
      const Failures failures = on_tile_(run);
      if (failures.empty()) return;
      std::lock_guard lock(mutex_);
      failures_.insert(failures_.end(), failures.begin(), failures.end());
    });
    if (timed) cost_.Record(Clock::now() - start, end - begin);
  }

 private:
  const Selection& selection_;
  const int32_t rows_per_piece_;
  CostMeter& cost_;
  OnTile on_tile_;
  std::mutex mutex_;
  Failures failures_;
};

}  // namespace

Dispatcher::Dispatcher(const Task& task, const ResultLayout& layout,
                       const PoolSettings& settings, const Seeds& first_seeds)
    : steady_cost_(task.spec().steady_cost),
      remote_(task.spec().remote),
      episodes_(task, layout, settings, first_seeds),
      queue_(layout, settings.num_envs,
             [this](Run run, bool reset, Results results) {
               return PerformQueued(run, reset, results);
             }),
      scheduler_(settings.num_threads, settings.cpus,
                 [this] { return queue_.DoQueued(); }) {}

template <typename OnTile>
bool Dispatcher::Spread(const Selection& selection, CostMeter& cost,
                        InterruptCheck interrupted, OnTile on_tile) {
  const int32_t rows = selection.rows();
  const bool share = !remote_ && cost.WorthSharing(rows);
  const int32_t rows_per_piece =
      share ? cost.RowsPerPiece(rows, scheduler_.num_threads()) : EP2_MAX_TILE;
  TiledWork work(selection, rows_per_piece, cost, on_tile);
  if (!scheduler_.Run(work, work.pieces(), share, interrupted)) return false;
  if (!work.failures().empty()) ThrowFailures(std::move(work.failures()));
  return true;
}

template <typename OnTile>
void Dispatcher::Change(const Selection& selection, const uint8_t* mask,
                        CostMeter& cost, InterruptCheck interrupted,
                        OnTile on_tile) {
  if (Spread(selection, cost, interrupted, on_tile)) return;
  episodes_.Abandon(selection, mask);
  ThrowInterrupted();
}

void Dispatcher::Reset(const Selection& selection, const ResetRequest& request,
                       Results results, InterruptCheck interrupted) {
  Change(selection, request.mask, reset_cost_, interrupted,
         [&](Run run) { return episodes_.Reset(run, request, results); });
}

void Dispatcher::Step(const Selection& selection, const uint8_t* mask,
                      Results results, InterruptCheck interrupted) {
  Change(selection, mask, step_cost_, interrupted,
         [&](Run run) { return episodes_.Step(run, mask, results); });
}

void Dispatcher::Save(const Selection& selection, uint8_t* states,
                      InterruptCheck interrupted) {
  const auto save = [&](Run run) { return episodes_.Save(run, states); };
  if (!Spread(selection, save_cost_, interrupted, save)) ThrowInterrupted();
}

void Dispatcher::Load(const Selection& selection, const uint8_t* states,
                      Results results, InterruptCheck interrupted) {
  Change(selection, nullptr, load_cost_, interrupted,
         [&](Run run) { return episodes_.Load(run, states, results); });
}

void Dispatcher::SetParams(const Selection& selection, const uint8_t* mask,
                           const ParamArray* arrays,
                           InterruptCheck interrupted) {
  Change(selection, mask, params_cost_, interrupted,
         [&](Run run) { return episodes_.SetParams(run, mask, arrays); });
}

void Dispatcher::Enqueue(const Selection& selection, bool reset) {
  const CostMeter& cost = reset ? reset_cost_ : step_cost_;
  const int32_t rows = selection.rows();
  if (steady_cost_ && !cost.WorthSharing(rows)) {
    return queue_.DoNow(selection, reset);
  }
  // Where steps vary, a slow env must not hold others back in its piece.
  const int32_t rows_per_piece =
      steady_cost_ ? cost.RowsPerPiece(rows, scheduler_.num_threads()) : 1;
  scheduler_.StartAsyncWorker();
  scheduler_.Wake(queue_.Enqueue(selection, reset, rows_per_piece));
}

Failures Dispatcher::PerformQueued(Run run, bool reset, Results results) {
  const Clock::time_point start = Clock::now();
  Failures failures = reset ? episodes_.Reset(run, {}, results)
                            : episodes_.Step(run, nullptr, results);
  (reset ? reset_cost_ : step_cost_).Record(Clock::now() - start, run.count);
  return failures;
}

}  // namespace ep2
