// What an open pool owns: it spreads checked calls over the threads.
#ifndef ENVPOOL2_CORE_THREADS_DISPATCHER_H_
#define ENVPOOL2_CORE_THREADS_DISPATCHER_H_

#include <cstdint>
#include <vector>

#include "envpool2/core/episode/episodes.h"
#include "envpool2/core/threads/async_queue.h"
#include "envpool2/core/threads/cost_meter.h"
#include "envpool2/core/threads/scheduler.h"
#include "envpool2/core/threads/task_pieces.h"

namespace ep2 {

class Dispatcher {
 public:
  Dispatcher(const Task& task, const ResultLayout& layout,
             const PoolSettings& settings, const Seeds& first_seeds,
             FailureLog& log);

  Episodes& episodes() { return episodes_; }
  AsyncQueue& queue() { return queue_; }
  // Ends the calls that wait for other processes; a native step is left to
  // finish. Any thread may call it.
  void Abandon() {
    if (remote_) scheduler_.Abandon();
  }

  // Each returns when all rows are written, and throws the envs that failed.
  void Reset(const Selection& selection, const ResetRequest& request,
             Results results, InterruptCheck interrupted);
  void Step(const Selection& selection, const uint8_t* mask, Results results,
            InterruptCheck interrupted);

  void Save(const Selection& selection, uint8_t* states,
            InterruptCheck interrupted);
  void Load(const Selection& selection, const uint8_t* mask,
            const uint8_t* states, const Seeds& seeds, Results results,
            InterruptCheck interrupted);
  void GetFields(const Selection& selection, const FieldArrays& arrays,
                 InterruptCheck interrupted);
  void SetFields(const Selection& selection, const uint8_t* mask,
                 const FieldArrays& arrays, Results results,
                 InterruptCheck interrupted);
  void Render(const Selection& selection, uint8_t* frames,
              InterruptCheck interrupted);
  void SetParams(const Selection& selection, const uint8_t* mask,
                 const ParamArray* arrays, InterruptCheck interrupted);

  // Starts steps or resets whose results go to queue().
  void Enqueue(const Selection& selection, bool reset);

 private:
  int32_t RowsPerPiece(const CostMeter& cost, int32_t rows) const;
  // Returns false if interrupted.
  template <typename OnTile>
  bool Spread(const Selection& selection, CallCost& cost,
              InterruptCheck interrupted, OnTile on_tile);
  // Spreads a call that moves envs.
  template <typename OnTile>
  void Change(const Selection& selection, const uint8_t* mask, CallCost& cost,
              InterruptCheck interrupted, OnTile on_tile);
  // The same, for a call that is undone if any env fails.
  template <typename OnTile>
  void ChangeAllOrNone(const Selection& selection, const uint8_t* mask,
                       Backup::Bytes bytes, CallCost& cost,
                       InterruptCheck interrupted, OnTile on_tile);
  Failures PerformQueued(const TileRows& rows, bool reset, Results results);

  const bool steady_cost_, remote_;
  const int32_t tile_multiple_;
  const std::vector<int32_t> task_ends_;  // empty for a pool of one task
  Episodes episodes_;
  AsyncQueue queue_;
  CallCost step_cost_, reset_cost_, save_cost_, load_cost_, get_fields_cost_,
      set_fields_cost_, params_cost_, render_cost_;
  Scheduler scheduler_;  // Last, so that its threads stop first.
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_DISPATCHER_H_
