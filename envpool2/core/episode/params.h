// Each env's parameters: one row of doubles, with all fields in order.
#ifndef ENVPOOL2_CORE_EPISODE_PARAMS_H_
#define ENVPOOL2_CORE_EPISODE_PARAMS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/buffers.h"

namespace ep2 {

// New values of one field, with a row per selected env. Null data: unchanged.
struct ParamArray {
  const void* data = nullptr;
  bool narrow = false;  // floats, not doubles
};

// Rows given as bytes may have any alignment.
class ParamTable {
 public:
  ParamTable(const ep2_spec& spec, int32_t num_envs);

  size_t width() const { return width_; }
  size_t row_bytes() const { return width_ * sizeof(double); }
  const double* Row(int32_t env) const;

  // Writes the env's row with the changes that `row` of the arrays makes.
  void Merge(int32_t env, const ParamArray* arrays, int32_t row,
             double* merged) const;
  // Throws on a value that is not finite, or is out of its bounds.
  void Check(int32_t env, const void* values) const;
  // Returns whether the simulator must be given the env's row: it has changed,
  // or is in doubt.
  bool Store(int32_t env, const void* values);

  // A simulator that failed to take its row may hold any values.
  bool IsInDoubt(int32_t env) const { return width_ > 0 && in_doubt_[env]; }
  void SetInDoubt(int32_t env, bool in_doubt) { in_doubt_[env] = in_doubt; }

 private:
  const ep2_spec& spec_;
  const int32_t num_envs_;
  size_t width_ = 0;
  Array<bool> in_doubt_;
  // Made when the first env departs from the defaults.
  std::mutex mutex_;
  std::vector<double> storage_;
  std::atomic<double*> rows_{nullptr};
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_PARAMS_H_
