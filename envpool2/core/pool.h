// A pool of envs of one task. Any thread may call it. A call that throws for
// its input has moved no env.
#ifndef ENVPOOL2_CORE_POOL_H_
#define ENVPOOL2_CORE_POOL_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "envpool2/core/episode/actions.h"
#include "envpool2/core/episode/episodes.h"
#include "envpool2/core/selection.h"
#include "envpool2/core/task/result_layout.h"
#include "envpool2/core/task/task.h"
#include "envpool2/core/threads/dispatcher.h"
#include "envpool2/core/threads/interrupt.h"
#include "envpool2/core/threads/range_lock.h"

namespace ep2 {

inline constexpr int32_t kMaxEnvs = 1 << 26;
inline constexpr int kMaxThreads = 1024;

// The envs of a call and their actions, one array per field.
struct ActionBatch {
  // Null: all envs or, where batch_size < num_envs, the last batch received.
  const Selection* selection;
  int32_t rows;
  const ActionArray* actions;
};

// All that a copy of a pool needs, as of one moment.
struct PoolSnapshot {
  std::vector<int32_t> started;  // the envs that have an episode
  std::vector<uint8_t> states;   // of those
  // The envs that need a reset since they failed, and what is left of them. A
  // row is zeros if the task could not save it.
  std::vector<int32_t> broken;
  std::vector<uint8_t> broken_states;
  std::vector<double> params;  // of all envs
  std::vector<int32_t> last_batch;
  std::vector<int32_t> pending;  // the envs whose results await recv
  ColumnBytes pending_results;
};

class Pool {
 public:
  Pool(std::shared_ptr<const Task> task, const PoolSettings& settings,
       const Seeds& first_seeds);
  ~Pool();

  // With its share of results in flight and in the caller's hands.
  static int64_t BytesPerEnv(const Task& task, Autoreset autoreset,
                             OnError on_error);

  const Task& task() const { return *task_; }
  const ResultLayout& layout() const { return layout_; }
  const Selection& all() const { return all_; }
  int32_t num_envs() const { return all_.rows(); }
  int32_t batch_size() const { return batch_size_; }
  bool is_async() const { return batch_size_ < num_envs(); }
  // How many rows an ActionBatch without a selection needs.
  int32_t default_rows() const { return default_rows_.load(); }

  // Writes one row per selected env, after draining what is in flight.
  void Reset(const Selection& selection, const ResetRequest& request,
             Results results, InterruptCheck interrupted);
  // Writes one row per env of the batch. In an async pool it is Send and
  // Recv in one, takes no mask, and writes batch_size rows.
  void Step(const ActionBatch& batch, const uint8_t* mask, Results results,
            InterruptCheck interrupted);

  void AsyncReset(InterruptCheck interrupted, const Seeds& seeds = {});
  void Send(const ActionBatch& batch, InterruptCheck interrupted);
  // Writes batch_size rows.
  void Recv(Results results, InterruptCheck interrupted);

  // States are rows of StateFormat::RowBytesOf(task()), one per selected env.
  void GetState(const Selection& selection, uint8_t* states,
                InterruptCheck interrupted);
  // Like Reset, from saved rows of `row_bytes` each. An env that is given a
  // seed then gets a new random stream.
  void SetState(const Selection& selection, const uint8_t* states,
                size_t row_bytes, const Seeds& seeds, Results results,
                InterruptCheck interrupted);
  // The same for the envs that `mask` lets through. The others show as they
  // are, and their rows of `states` are not read.
  void SetState(const Selection& selection, const uint8_t* mask,
                const uint8_t* states, size_t row_bytes, const Seeds& seeds,
                Results results, InterruptCheck interrupted);
  void GetFields(const Selection& selection, const FieldArrays& arrays,
                 InterruptCheck interrupted);
  // Changes fields of the envs that `mask` lets through, and writes a row per
  // selected env. The episodes go on.
  void SetFields(const Selection& selection, const uint8_t* mask,
                 const FieldArrays& arrays, Results results,
                 InterruptCheck interrupted);
  // Frames are task().frame_bytes() each, one per selected env.
  void Render(const Selection& selection, uint8_t* frames,
              InterruptCheck interrupted);
  // Takes an array for each field of the task's parameters.
  void SetParams(const Selection& selection, const uint8_t* mask,
                 const ParamArray* arrays, InterruptCheck interrupted);
  // One row of all fields after another.
  std::vector<double> GetParams(const Selection& selection,
                                InterruptCheck interrupted);

  // Waits for what is in flight, and changes nothing.
  PoolSnapshot TakeSnapshot(InterruptCheck interrupted);
  // Gives a copy, whose states are loaded, the rest of a snapshot.
  void RestoreQueue(const Selection& last_batch, const Selection& pending,
                    const ColumnBytes& results);

  // Makes the envs need a reset, as the broken ones of a snapshot do.
  void MarkBroken(const Selection& selection);

  void SetEnvNumbers(std::vector<uint32_t> numbers);

  // With on_error="truncate". It outlasts Close.
  FailureLog& failure_log() { return failure_log_; }

  void RequireOpen() { lock_.RequireOpen(); }
  bool InForkedChild() const { return lock_.InForkedChild(); }
  // Waits for calls under way, but only some seconds for other processes. Then
  // joins the threads and frees the envs.
  void Close();

 private:
  RangeLock::Guard WholePool(InterruptCheck interrupted);
  // Holds these envs, or in an async pool all, since they share its batches.
  RangeLock::Guard Hold(const Selection& selection, InterruptCheck interrupted);
  std::vector<uint8_t> StatesOfBroken(const Selection& broken,
                                      InterruptCheck interrupted);
  std::vector<double> ParamsOf(const Selection& selection);
  const Selection& Accept(const ActionBatch& batch, const uint8_t* mask);
  void SetLastBatch(Selection batch);

  const std::shared_ptr<const Task> task_;
  const ResultLayout layout_;
  const Selection all_;
  const int32_t batch_size_;
  RangeLock lock_;
  Selection last_batch_;
  std::atomic<int32_t> default_rows_;
  FailureLog failure_log_;
  std::once_flag stopped_;
  std::unique_ptr<Dispatcher> dispatcher_;
};

// Frees a pool, except in a forked child, where its threads do not exist.
std::shared_ptr<Pool> SharePool(std::unique_ptr<Pool> pool);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_POOL_H_
