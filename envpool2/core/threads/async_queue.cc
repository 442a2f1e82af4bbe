#include "envpool2/core/threads/async_queue.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/error.h"

namespace ep2 {

AsyncQueue::AsyncQueue(const ResultLayout& layout, int32_t num_envs,
                       int32_t tile_multiple, Perform perform)
    : layout_(layout),
      num_envs_(num_envs),
      tile_multiple_(tile_multiple),
      perform_(std::move(perform)),
      busy_(num_envs),
      queued_(num_envs),
      finished_(num_envs) {
  for (const ResultColumn& column : layout.columns()) {
    table_.emplace_back(column.wide_bytes * num_envs);
    table_arrays_.push_back(table_.back().data());
  }
}

bool AsyncQueue::AnyBusy(const Selection& selection) const {
  const auto busy = [this](const Run& run) {
    return std::memchr(&busy_[run.env], 1, run.count) != nullptr;
  };
  return num_busy_.load() > 0 &&
         std::any_of(selection.runs().begin(), selection.runs().end(), busy);
}

void AsyncQueue::RequireIdle(const Selection& selection) const {
  if (!AnyBusy(selection)) return;
  selection.ForEachRow([this](int32_t env, int32_t) {
    if (busy_[env]) {
      Throw(Fault::kRuntime, "env ", env,
            " is still busy: recv its last result, or reset it, first");
    }
  });
}

void AsyncQueue::RequireBatch(int32_t batch_size, int32_t more) const {
  const int32_t in_flight = num_busy_.load() + more;
  if (in_flight < batch_size) {
    Throw(Fault::kRuntime, "recv would wait forever: batch_size is ",
          batch_size, " and only ", in_flight,
          " envs are in flight; send to more envs, or call async_reset");
  }
}

void AsyncQueue::MarkBusy(const Selection& selection) {
  for (const Run& run : selection.runs()) {
    std::memset(&busy_[run.env], 1, run.count);
  }
  num_busy_ += selection.rows();
  std::lock_guard lock(mutex_);
  unfinished_rows_ += selection.rows();
}

int AsyncQueue::Enqueue(const Selection& selection, bool reset,
                        int32_t rows_per_piece) {
  MarkBusy(selection);
  std::lock_guard lock(mutex_);
  int pieces = 0;
  for (const Run& run : selection.runs()) {
    for (int32_t i = 0; i < run.count; i += rows_per_piece, ++pieces) {
      queued_.push_back(
          {run.env + i, std::min(rows_per_piece, run.count - i), reset});
    }
  }
  num_queued_ += pieces;
  return pieces;
}

void AsyncQueue::DoNow(const Selection& selection, bool reset) {
  MarkBusy(selection);
  selection.ForEachTile(0, selection.rows(), tile_multiple_ > 1,
                        [&](const TileRows& rows) { Do(rows, reset); });
}

bool AsyncQueue::DoQueued() {
  if (num_queued_.load() == 0) return false;
  std::unique_lock lock(mutex_);
  if (queued_.empty()) return false;
  const Piece first = queued_.front();
  const int32_t wanted = RoundUp(first.count, tile_multiple_);
  int32_t envs[EP2_MAX_TILE];
  TileRows rows{first.env, 0, 0};
  while (rows.count < wanted && !queued_.empty() &&
         queued_.front().reset == first.reset) {
    Piece& piece = queued_.front();
    if (piece.env != first.env + rows.count) rows.envs = envs;
    for (; piece.count > 0 && rows.count < wanted; --piece.count) {
      envs[rows.count++] = piece.env++;
    }
    if (piece.count == 0) queued_.pop_front();
  }
  num_queued_ = static_cast<int32_t>(queued_.size());
  lock.unlock();
  Do(rows, first.reset);
  return true;
}

// A tile writes consecutive rows, so these go to the table by way of a copy.
Failures AsyncQueue::PerformGathered(TileRows rows, bool reset) {
  const std::vector<ResultColumn>& columns = layout_.columns();
  struct Room {
    std::vector<uint64_t> storage;
    std::vector<void*> arrays;
  };
  Borrowed<Room> room;
  auto& [storage, arrays] = *room;
  storage.resize(std::max(storage.size(), rows.count * layout_.RowBytes() / 8 +
                                              2 * columns.size()));
  arrays.clear();
  uint64_t* next = storage.data();
  for (const ResultColumn& column : columns) {
    arrays.push_back(next);
    next += (rows.count * column.wide_bytes + 7) / 8;
  }
  rows.row = 0;
  Failures failures = perform_(rows, reset, {arrays.data(), false});
  for (size_t i = 0; i < columns.size(); ++i) {
    const size_t bytes = columns[i].wide_bytes;
    for (int32_t row = 0; row < rows.count; ++row) {
      std::memcpy(table_[i].data() + rows.envs[row] * bytes,
                  static_cast<std::byte*>(arrays[i]) + row * bytes, bytes);
    }
  }
  return failures;
}

void AsyncQueue::Do(TileRows rows, bool reset) {
  rows.row = rows.first_env;  // The table has a row for each env.
  bool is_lost = false;
  std::unique_lock lock(mutex_, std::defer_lock);
  try {
    const Failures failures =
        rows.envs ? PerformGathered(rows, reset)
                  : perform_(rows, reset, {table_arrays_.data(), false});
    lock.lock();
    failures_.insert(failures_.end(), failures.begin(), failures.end());
  } catch (const std::bad_alloc&) {
    if (!lock) lock.lock();
    any_lost_ = is_lost = true;
  }
  if (!rows.envs)
    finished_.push_back({rows.first_env, rows.count, reset, is_lost});
  for (int32_t i = 0; rows.envs && i < rows.count; ++i) {
    finished_.push_back({rows.envs[i], 1, reset, is_lost});
  }
  finished_rows_ += rows.count;
  unfinished_rows_ -= rows.count;
  const bool awaited = finished_rows_ >= awaited_rows_ || unfinished_rows_ == 0;
  lock.unlock();
  if (awaited) progress_.notify_all();
}

void AsyncQueue::Release(int32_t env) {
  if (std::exchange(busy_[env], 0)) --num_busy_;
}

// Removes from the finished pieces the envs that are no longer busy.
void AsyncQueue::ForgetReleased() {
  finished_rows_ = 0;
  any_lost_ = false;
  for (size_t left = finished_.size(); left > 0; --left) {
    const Piece piece = finished_.front();
    finished_.pop_front();
    for (int32_t env = piece.env; env < piece.env + piece.count; ++env) {
      if (!busy_[env]) continue;
      if (env == piece.env || !busy_[env - 1]) {
        finished_.push_back({env, 0, piece.reset, piece.is_lost});
      }
      ++finished_.back().count;
      ++finished_rows_;
      any_lost_ |= piece.is_lost;
    }
  }
  const auto released = [this](const Failure& f) { return !busy_[f.env]; };
  failures_.erase(std::remove_if(failures_.begin(), failures_.end(), released),
                  failures_.end());
}

void AsyncQueue::ThrowFailed() {
  Failures failures = std::exchange(failures_, {});
  for (const Failure& failure : failures) Release(failure.env);
  for (size_t i = 0; i < finished_.size(); ++i) {
    const Piece& piece = finished_[i];
    for (int32_t j = 0; piece.is_lost && j < piece.count; ++j)
      Release(piece.env + j);
  }
  const bool any_lost = any_lost_;
  ForgetReleased();
  if (any_lost) throw std::bad_alloc();
  throw EnvsFailed(std::move(failures));
}

Selection AsyncQueue::Receive(int32_t batch_size, Results results,
                              InterruptCheck interrupted) {
  RequireBatch(batch_size, 0);
  std::unique_lock lock(mutex_);
  awaited_rows_ = batch_size;
  Await(progress_, lock, interrupted,
        [&] { return finished_rows_ >= batch_size; });
  if (any_lost_ || !failures_.empty()) ThrowFailed();

  // All that allocates comes before anything changes. Meanwhile workers only
  // add to the back of the ring.
  Selection first_ready, batch;
  for (size_t i = 0; first_ready.rows() < batch_size; ++i) {
    const Piece& piece = finished_[i];
    first_ready.Append(piece.env,
                       std::min(piece.count, batch_size - first_ready.rows()),
                       num_envs_);
  }
  lock.unlock();
  for (const Run& run : first_ready.SortedRuns())
    batch.Append(run.env, run.count, num_envs_);

  lock.lock();
  for (int32_t left = batch_size; left > 0;) {
    Piece& piece = finished_.front();
    const int32_t count = std::min(piece.count, left);
    left -= count;
    piece.env += count;
    piece.count -= count;
    if (piece.count == 0) finished_.pop_front();
  }
  finished_rows_ -= batch_size;
  lock.unlock();

  for (const Run& run : batch.runs())
    std::memset(&busy_[run.env], 0, run.count);
  num_busy_ -= batch_size;
  CopyOut(batch, results);
  return batch;
}

void AsyncQueue::CopyOut(const Selection& batch, Results results) const {
  for (size_t i = 0; i < table_.size(); ++i) {
    const ResultColumn& column = layout_.columns()[i];
    for (const Run& run : batch.runs()) {
      const std::byte* from = table_[i].data() + run.env * column.wide_bytes;
      std::byte* to = static_cast<std::byte*>(results.arrays[i]) +
                      run.row * column.RowBytes(results.narrow);
      if (results.narrow) {
        CopyNarrowed(column.field.dtype, from, to, run.count * column.items);
      } else {
        std::memcpy(to, from, run.count * column.wide_bytes);
      }
    }
  }
}

void AsyncQueue::Drain(const Selection& selection, InterruptCheck interrupted) {
  if (!AnyBusy(selection)) return;
  std::unique_lock lock(mutex_);
  awaited_rows_ = INT32_MAX;
  Await(progress_, lock, interrupted, [this] { return unfinished_rows_ == 0; });
}

void AsyncQueue::Drop(const Selection& selection, const uint8_t* mask) {
  if (!AnyBusy(selection)) return;
  std::lock_guard lock(mutex_);
  selection.ForEachRow([&](int32_t env, int32_t row) {
    if (!mask || mask[row]) Release(env);
  });
  ForgetReleased();
}

Selection AsyncQueue::Finished() {
  std::lock_guard lock(mutex_);
  Selection finished;
  for (size_t i = 0; i < finished_.size(); ++i) {
    const Piece& piece = finished_[i];
    if (!piece.is_lost) finished.Append(piece.env, piece.count, num_envs_);
  }
  return finished;
}

ColumnBytes AsyncQueue::Export(const Selection& finished) const {
  ColumnBytes results(table_.size());
  for (size_t i = 0; i < table_.size(); ++i) {
    const size_t bytes = layout_.columns()[i].wide_bytes;
    finished.ForEachRow([&](int32_t env, int32_t) {
      const auto* row =
          reinterpret_cast<uint8_t*>(table_[i].data()) + env * bytes;
      results[i].insert(results[i].end(), row, row + bytes);
    });
  }
  return results;
}

void AsyncQueue::Import(const Selection& finished, const ColumnBytes& results) {
  for (size_t i = 0; i < table_.size(); ++i) {
    const size_t bytes = layout_.columns()[i].wide_bytes;
    if (i >= results.size() || results[i].size() != finished.rows() * bytes) {
      Throw(Fault::kValue, "the saved results do not fit the pool");
    }
    finished.ForEachRow([&](int32_t env, int32_t row) {
      std::copy_n(results[i].data() + row * bytes, bytes,
                  reinterpret_cast<uint8_t*>(table_[i].data()) + env * bytes);
    });
  }
  MarkBusy(finished);
  std::lock_guard lock(mutex_);
  for (const Run& run : finished.runs())
    finished_.push_back({run.env, run.count, false});
  finished_rows_ += finished.rows();
  unfinished_rows_ -= finished.rows();
}

}  // namespace ep2
