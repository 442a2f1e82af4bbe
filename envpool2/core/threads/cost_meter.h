// Learns what one env's call costs, to size tiles and to skip needless threads.
#ifndef ENVPOOL2_CORE_THREADS_COST_METER_H_
#define ENVPOOL2_CORE_THREADS_COST_METER_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "envpool2/abi.h"
#include "envpool2/core/buffers.h"
#include "envpool2/core/threads/interrupt.h"

namespace ep2 {

// Any thread may use it without a lock. Races lose a sample at worst, and no
// result depends on the estimate, so all accesses are relaxed.
class CostMeter {
 public:
  // Whether handing work to other threads costs less than it saves.
  bool WorthSharing(int32_t rows) const {
    return WorthSharingNanos(NanosFor(rows));
  }
  static bool WorthSharingNanos(float nanos) { return nanos >= kSharingNanos; }
  float NanosFor(int32_t rows) const { return rows * Nanos(); }

  int32_t RowsPerPiece(int32_t rows, int num_threads) const {
    // The second term bounds the harm of a wrong estimate on a large batch.
    const float wanted = std::max(kPieceNanos / Nanos(),
                                  rows / (kMaxPiecesPerThread * num_threads));
    const int32_t size = std::clamp<float>(wanted, 1, EP2_MAX_TILE);
    // Whole vectors, and from 64 on whole cache lines of flags.
    const int32_t multiple = size >= 48 ? 64 : size >= 6 ? 8 : 1;
    return RoundUp(size, multiple);
  }

  // Reading the clock would be a tenth of a small step, so those take turns.
  bool WantsSample(int32_t rows) {
    const uint32_t calls = calls_.load(std::memory_order_relaxed);
    calls_.store(calls + 1, std::memory_order_relaxed);
    return rows * Nanos() >= kPieceNanos || calls % 16 == 0;
  }

  void Record(Clock::duration time, int32_t rows) {
    const float sample = std::max(
        std::chrono::duration<float, std::nano>(time).count() / rows, 0.1f);
    const float known = nanos_.load(std::memory_order_relaxed);
    // A thread that lost its CPU gives a huge sample, so rises are capped.
    const float blended = known + (std::min(sample, 5 * known) - known) / 4;
    nanos_.store(known == 0 ? sample : blended, std::memory_order_relaxed);
  }

 private:
  static constexpr float kSharingNanos = 30'000;
  static constexpr float kPieceNanos = 4'000;
  static constexpr float kMaxPiecesPerThread = 256;

  // Until it is measured, an env counts as slow.
  float Nanos() const {
    const float known = nanos_.load(std::memory_order_relaxed);
    return known == 0 ? kSharingNanos : known;
  }

  std::atomic<float> nanos_{0};
  std::atomic<uint32_t> calls_{0};
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_COST_METER_H_
