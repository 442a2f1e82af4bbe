#include "envpool2/core/threads/dispatcher.h"

#include <algorithm>
#include <new>
#include <string>

#include "envpool2/core/threads/pieces.h"

namespace ep2 {

Dispatcher::Dispatcher(const Task& task, const ResultLayout& layout,
                       const PoolSettings& settings, const Seeds& first_seeds,
                       FailureLog& log)
    : steady_cost_(task.spec().steady_cost),
      remote_(task.spec().remote),
      tile_multiple_(task.tile_multiple()),
      task_ends_(task.composition() ? task.composition()->TaskEnds()
                                    : std::vector<int32_t>{}),
      episodes_(task, layout, settings, first_seeds, log),
      queue_(layout, settings.num_envs, tile_multiple_,
             [this](const TileRows& rows, bool reset, Results results) {
               return PerformQueued(rows, reset, results);
             }),
      step_cost_(task_ends_.size()),
      reset_cost_(task_ends_.size()),
      save_cost_(task_ends_.size()),
      load_cost_(task_ends_.size()),
      get_fields_cost_(task_ends_.size()),
      set_fields_cost_(task_ends_.size()),
      params_cost_(task_ends_.size()),
      render_cost_(task_ends_.size()),
      scheduler_(settings.num_threads, settings.cpus,
                 [this] { return queue_.DoQueued(); }) {}

int32_t Dispatcher::RowsPerPiece(const CostMeter& cost, int32_t rows) const {
  return RoundUp(cost.RowsPerPiece(rows, scheduler_.num_threads()),
                 tile_multiple_);
}

template <typename OnTile>
bool Dispatcher::Spread(const Selection& selection, CallCost& cost,
                        InterruptCheck interrupted, OnTile on_tile) {
  CallFailures failures;
  const auto visit = [&](const TileRows& rows) {
    failures.Collect([&] { return on_tile(rows); });
  };
  const auto on_rows = [&](int32_t begin, int32_t end) {
    selection.ForEachTile(begin, end, /*gather=*/tile_multiple_ > 1, visit);
  };
  const bool finished =
      task_ends_.empty()
          ? Pieces(selection.rows(), cost, on_rows)
                .Run(scheduler_, tile_multiple_, /*may_share=*/!remote_,
                     interrupted)
          : TaskPieces(selection, task_ends_, cost.by_task, on_rows)
                .Run(scheduler_, tile_multiple_, interrupted);
  if (!finished) return false;
  failures.ThrowIfAny();
  return true;
}

template <typename OnTile>
void Dispatcher::Change(const Selection& selection, const uint8_t* mask,
                        CallCost& cost, InterruptCheck interrupted,
                        OnTile on_tile) {
  if (Spread(selection, cost, interrupted, on_tile)) return;
  episodes_.Abandon(selection, mask);
  ThrowInterrupted();
}

template <typename OnTile>
void Dispatcher::ChangeAllOrNone(const Selection& selection,
                                 const uint8_t* mask, Backup::Bytes bytes,
                                 CallCost& cost, InterruptCheck interrupted,
                                 OnTile on_tile) {
  const Backup backup(selection.rows(), bytes);
  const auto roll_back = [&] {
    Change(selection, mask, cost, interrupted, [&](const TileRows& rows) {
      return episodes_.RollBack(rows, backup);
    });
  };
  try {
    Change(selection, mask, cost, interrupted, [&](const TileRows& rows) {
      episodes_.RequireRoom(rows);
      episodes_.BackUp(rows, mask, backup);
      return on_tile(rows);
    });
  } catch (const std::bad_alloc&) {
    roll_back();
    throw;
  } catch (const EnvsFailed& refusal) {
    try {
      roll_back();
    } catch (const EnvsFailed& lost) {
      throw Error(
          lost.fault(),
          refusal.Causes() + "as the call was being undone, " + lost.what());
    }
    throw Error(
        refusal.fault() == Fault::kMemory ? Fault::kMemory : Fault::kRefused,
        refusal.Causes() + "no env has changed");
  }
}

void Dispatcher::Reset(const Selection& selection, const ResetRequest& request,
                       Results results, InterruptCheck interrupted) {
  Change(selection, request.mask, reset_cost_, interrupted,
         [&](const TileRows& rows) {
           episodes_.RequireRoom(rows);
           return episodes_.Reset(rows, request, results);
         });
}

void Dispatcher::Step(const Selection& selection, const uint8_t* mask,
                      Results results, InterruptCheck interrupted) {
  Change(selection, mask, step_cost_, interrupted, [&](const TileRows& rows) {
    return episodes_.Step(rows, mask, results);
  });
}

void Dispatcher::Save(const Selection& selection, uint8_t* states,
                      InterruptCheck interrupted) {
  const auto save = [&](const TileRows& rows) {
    return episodes_.Save(rows, states);
  };
  if (!Spread(selection, save_cost_, interrupted, save)) ThrowInterrupted();
}

void Dispatcher::Load(const Selection& selection, const uint8_t* mask,
                      const uint8_t* states, const Seeds& seeds,
                      Results results, InterruptCheck interrupted) {
  ChangeAllOrNone(selection, mask, episodes_.BytesOfStates(), load_cost_,
                  interrupted, [&](const TileRows& rows) {
                    return episodes_.Load(rows, mask, states, seeds, results);
                  });
}

void Dispatcher::GetFields(const Selection& selection,
                           const FieldArrays& arrays,
                           InterruptCheck interrupted) {
  const auto get = [&](const TileRows& rows) {
    return episodes_.GetFields(rows, arrays);
  };
  if (!Spread(selection, get_fields_cost_, interrupted, get))
    ThrowInterrupted();
}

void Dispatcher::SetFields(const Selection& selection, const uint8_t* mask,
                           const FieldArrays& arrays, Results results,
                           InterruptCheck interrupted) {
  ChangeAllOrNone(selection, mask, episodes_.BytesOfStates(), set_fields_cost_,
                  interrupted, [&](const TileRows& rows) {
                    return episodes_.SetFields(rows, mask, arrays, results);
                  });
}

void Dispatcher::Render(const Selection& selection, uint8_t* frames,
                        InterruptCheck interrupted) {
  const auto render = [&](const TileRows& rows) {
    return episodes_.Render(rows, frames);
  };
  if (!Spread(selection, render_cost_, interrupted, render)) ThrowInterrupted();
}

void Dispatcher::SetParams(const Selection& selection, const uint8_t* mask,
                           const ParamArray* arrays,
                           InterruptCheck interrupted) {
  ChangeAllOrNone(selection, mask, episodes_.BytesOfParams(), params_cost_,
                  interrupted, [&](const TileRows& rows) {
                    return episodes_.SetParams(rows, mask, arrays);
                  });
}

void Dispatcher::Enqueue(const Selection& selection, bool reset) {
  const CostMeter& cost = reset ? reset_cost_ : step_cost_;
  const int32_t rows = selection.rows();
  if (steady_cost_ && !cost.WorthSharing(rows)) {
    return queue_.DoNow(selection, reset);
  }
  // Where steps vary, a slow env must not hold others back in its piece.
  const int32_t rows_per_piece =
      steady_cost_ ? RowsPerPiece(cost, rows) : tile_multiple_;
  scheduler_.StartAsyncWorker();
  scheduler_.Wake(queue_.Enqueue(selection, reset, rows_per_piece));
}

Failures Dispatcher::PerformQueued(const TileRows& rows, bool reset,
                                   Results results) {
  if (reset) episodes_.RequireRoom(rows);
  const Clock::time_point start = Clock::now();
  Failures failures = reset ? episodes_.Reset(rows, {}, results)
                            : episodes_.Step(rows, nullptr, results);
  (reset ? reset_cost_ : step_cost_).Record(Clock::now() - start, rows.count);
  return failures;
}

}  // namespace ep2
