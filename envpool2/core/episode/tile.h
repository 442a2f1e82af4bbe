// One call's work on one run of envs. Only Episodes uses it.
#ifndef ENVPOOL2_CORE_EPISODE_TILE_H_
#define ENVPOOL2_CORE_EPISODE_TILE_H_

#include <cstddef>
#include <cstdint>

#include "envpool2/core/episode/episodes.h"

namespace ep2 {

class Episodes::Tile {
 public:
  Tile(Episodes& episodes, Run run, Results results);

  // Masks and states start at the run's first row.
  Failures Step(const uint8_t* mask);
  Failures Reset(const uint8_t* mask, const ResetRequest& request);
  Failures Save(uint8_t* states);
  Failures Load(const uint8_t* states);
  Failures SetParams(const uint8_t* mask, const ParamArray* arrays);

 private:
  struct Scratch;

  static Scratch& ScratchOfThisThread();
  static void RecordFailure(const ep2_tile* tile, int32_t slot,
                            const char* message);
  bool Failed(int row) const;

  size_t RowBytes(int column) const;
  template <typename T = void>
  T* Output(int column) const;
  void WriteReals(int column, const double* values) const;
  void WriteView(int view);
  // Writes all results of a call that took no step.
  void WriteRest();

  void ListEnded(const uint8_t* mask);
  void RestartListed(const ep2_seed* const* seeds, const double* options,
                     bool automatic);
  void RestartEnded(const uint8_t* mask);
  void ZeroIdleRows(const uint8_t* mask, double* rewards) const;
  void Advance(const uint8_t* live, const uint8_t* mask);
  void GiveParams(int row, const void* values);
  Failures BreakFailed();

  Episodes& owner_;
  const ep2_task& entry_;
  const ResultLayout& layout_;
  const Run run_;
  const Results results_;
  Scratch& scratch_;
  Failures failures_;
  const ep2_tile tile_;
  uint8_t* const phases_;
  int32_t* const elapsed_;
  double* const returns_;
  // The rows to reset.
  int32_t listed_[EP2_MAX_TILE];
  int num_listed_ = 0;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_TILE_H_
