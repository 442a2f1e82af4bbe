// Pools and result buffers for the native tests.
#ifndef ENVPOOL2_TESTS_NATIVE_POOLS_H_
#define ENVPOOL2_TESTS_NATIVE_POOLS_H_

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "envpool2/core/pool.h"

namespace ep2 {

inline TaskEntry TaskIn(const std::string& folder, const std::string& id) {
  for (const TaskEntry& entry : LoadFamily(folder + "/libbaseline.so")) {
    if (entry.task->id == id) return entry;
  }
  throw std::invalid_argument("no task " + id);
}

inline std::unique_ptr<Pool> NewPool(const TaskEntry& entry, int32_t num_envs,
                                     int32_t batch_size, int num_threads) {
  PoolSettings settings;
  settings.num_envs = num_envs;
  settings.batch_size = batch_size;
  settings.num_threads = num_threads;
  settings.max_episode_steps = 7;
  const ep2_seed seed{};
  return std::make_unique<Pool>(std::make_shared<Task>(entry, ep2_options{}),
                                settings, Seeds{&seed, nullptr, true, true});
}

// Exactly as large as the results, so that a sanitizer sees any overrun.
class Outputs {
 public:
  Outputs(const Pool& pool, int32_t rows) {
    for (const ResultColumn& column : pool.layout().columns()) {
      columns_.emplace_back(rows * column.wide_bytes);
      arrays_.push_back(columns_.back().data());
    }
  }

  operator Results() const { return {arrays_.data(), false}; }
  const int32_t* env_ids() const {
    return static_cast<int32_t*>(arrays_[kEnvId]);
  }

 private:
  std::vector<std::vector<char>> columns_;
  std::vector<void*> arrays_;
};

// The action zero, for a task whose action is one number.
class ZeroActions {
 public:
  ZeroActions(const Pool& pool, const Selection& selection)
      : values_(selection.rows()),
        array_{values_.data(), pool.task().spec().action.items[0].dtype},
        selection_(selection) {}

  operator ActionBatch() const {
    return {&selection_, selection_.rows(), &array_};
  }

 private:
  std::vector<double> values_;
  ActionArray array_;
  Selection selection_;
};

inline std::vector<uint8_t> StatesOf(Pool& pool) {
  std::vector<uint8_t> states(pool.num_envs() *
                              StateFormat::RowBytesOf(pool.task()));
  pool.GetState(pool.all(), states.data(), nullptr);
  return states;
}

}  // namespace ep2

#endif  // ENVPOOL2_TESTS_NATIVE_POOLS_H_
