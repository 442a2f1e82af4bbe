// Steps and resets that were sent and are not yet received.
//
// An env is busy from Enqueue until Receive or Drop releases it. In between it
// is queued, then with a worker, then finished. Invariants:
// - `busy_` is read and written only by callers, which hold that env in the
//   pool's RangeLock. Workers never touch it.
// - An env's row of `table_` belongs to the worker that has the env, and to the
//   caller once the env is in `finished_`. The mutex orders the two. So no
//   worker waits for the caller, and Receive copies rows without the mutex.
// - `num_queued_` is queued_.size(). A worker may read it without the mutex:
//   after a stale zero, the Scheduler::Wake that follows Enqueue brings it
//   back.
// - An env is in at most one piece, so neither ring can overflow, and running
//   out of memory never leaves an env half way.
#ifndef ENVPOOL2_CORE_THREADS_ASYNC_QUEUE_H_
#define ENVPOOL2_CORE_THREADS_ASYNC_QUEUE_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

#include "envpool2/core/buffers.h"
#include "envpool2/core/episode/episodes.h"
#include "envpool2/core/selection.h"
#include "envpool2/core/task/result_layout.h"
#include "envpool2/core/threads/interrupt.h"
#include "envpool2/core/threads/ring.h"

namespace ep2 {

using ColumnBytes = std::vector<std::vector<uint8_t>>;

class AsyncQueue {
 public:
  using Perform = std::function<Failures(const TileRows& rows, bool reset,
                                         Results results)>;

  // Beside its row of the table: a flag, and a piece in each ring.
  static constexpr int64_t kBytesPerEnv = 25;

  AsyncQueue(const ResultLayout& layout, int32_t num_envs,
             int32_t tile_multiple, Perform perform);

  // Throws if one of these envs is in flight.
  void RequireIdle(const Selection& selection) const;
  // Throws unless a batch could be filled after sending `more` envs.
  void RequireBatch(int32_t batch_size, int32_t more) const;

  // Queues the envs, and returns in how many pieces.
  int Enqueue(const Selection& selection, bool reset, int32_t rows_per_piece);
  // Does the work at once, on this thread.
  void DoNow(const Selection& selection, bool reset);
  // Does one queued piece on this thread, if there is one. It first fills the
  // piece up to the tile multiple, with the envs that are next in the queue.
  bool DoQueued();

  // Waits for the first `batch_size` envs to finish, and writes their results
  // in order of env id. Failed envs are thrown instead; the rest stay.
  Selection Receive(int32_t batch_size, Results results,
                    InterruptCheck interrupted);

  // Waits until no worker is at these envs.
  void Drain(const Selection& selection, InterruptCheck interrupted);
  // Forgets the results of drained envs that `mask` (null: all) lets through.
  void Drop(const Selection& selection, const uint8_t* mask);

  // For copying a drained pool: the envs that await Receive, in their order,
  // and their results, as the rows of each column of the layout.
  Selection Finished();
  ColumnBytes Export(const Selection& finished) const;
  void Import(const Selection& finished, const ColumnBytes& results);

 private:
  struct Piece {
    int32_t env, count;
    bool reset = false;
    bool is_lost = false;  // Memory ran out, so it has no results or causes.
  };

  void MarkBusy(const Selection& selection);
  void Do(TileRows rows, bool reset);
  Failures PerformGathered(TileRows rows, bool reset);
  bool AnyBusy(const Selection& selection) const;
  void Release(int32_t env);
  void ForgetReleased();
  [[noreturn]] void ThrowFailed();
  void CopyOut(const Selection& batch, Results results) const;

  const ResultLayout& layout_;
  const int32_t num_envs_, tile_multiple_;
  const Perform perform_;
  Array<uint8_t> busy_;
  std::atomic<int32_t> num_busy_{0};
  std::vector<Block> table_;
  std::vector<void*> table_arrays_;

  std::mutex mutex_;
  std::condition_variable progress_;
  Ring<Piece> queued_, finished_;
  std::atomic<int32_t> num_queued_{0};
  int32_t unfinished_rows_ = 0, finished_rows_ = 0;
  int32_t awaited_rows_ = 0;
  Failures failures_;
  bool any_lost_ = false;  // among the finished pieces
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_ASYNC_QUEUE_H_
