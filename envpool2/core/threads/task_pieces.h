// Cuts a call on a pool of several tasks into pieces. Each piece has envs of
// one task, and as many as that task's own measured cost asks for, so a cheap
// task comes in few large pieces and a slow one in many small ones.
#ifndef ENVPOOL2_CORE_THREADS_TASK_PIECES_H_
#define ENVPOOL2_CORE_THREADS_TASK_PIECES_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "envpool2/core/selection.h"
#include "envpool2/core/threads/cost_meter.h"
#include "envpool2/core/threads/scheduler.h"

namespace ep2 {

// What one kind of call costs an env: of the pool, and of each of its tasks if
// it has several.
struct CallCost : CostMeter {
  explicit CallCost(size_t num_tasks) : by_task(num_tasks) {}
  std::vector<CostMeter> by_task;
};

class TaskPieces final : public Work {
 public:
  // Is called for each piece, on any thread. It must not throw.
  using OnRows = std::function<void(int32_t begin, int32_t end)>;

  // `task_ends` has, for each task, the env after its last one.
  TaskPieces(const Selection& selection, const std::vector<int32_t>& task_ends,
             std::vector<CostMeter>& costs, OnRows on_rows);

  // Returns false if interrupted.
  bool Run(Scheduler& scheduler, int32_t tile_multiple,
           InterruptCheck interrupted);

 private:
  struct Piece {
    int32_t task, begin, end;
    bool timed;
  };

  void Do(int32_t piece) noexcept override;

  std::vector<CostMeter>& costs_;
  const OnRows on_rows_;
  // Consecutive rows of one task, at their longest.
  std::vector<Piece> stretches_;
  std::vector<int32_t> rows_of_task_;
  std::vector<Piece> pieces_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_TASK_PIECES_H_
