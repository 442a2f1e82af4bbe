// What a pool keeps so that a fault can end one episode and not the whole call,
// as on_error="truncate" asks.
#ifndef ENVPOOL2_CORE_EPISODE_RECOVERY_H_
#define ENVPOOL2_CORE_EPISODE_RECOVERY_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/buffers.h"
#include "envpool2/core/selection.h"

namespace ep2 {

// Each env's last observation before a failure, which it shows in place of
// whatever its simulator now holds. All zeros at first. `fields` has an array
// for each observation field, with a row for each row of the tile.
class LastGoodObservations {
 public:
  LastGoodObservations(ep2_fields observation, int32_t num_envs);

  // Fetches the rows into the cache while their envs step, if they are small.
  void Prefetch(const TileRows& rows) const;
  void KeepAll(const TileRows& rows, void* const* fields);
  void Keep(const TileRows& rows, int32_t row, void* const* fields);
  void Show(const TileRows& rows, int32_t row, void* const* fields) const;
  void Forget(int32_t env);

  // One env's fields, one after another.
  size_t BytesPerEnv() const;
  void Export(int32_t env, uint8_t* to) const;
  void Import(int32_t env, const uint8_t* from);

 private:
  std::vector<size_t> row_bytes_;
  std::vector<Array<std::byte>> columns_;
};

// The invalid actions of steps that are yet to run, each with its cause. Calls
// on different envs may overlap.
class InvalidActions {
 public:
  bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }
  void Add(int32_t env, std::string cause);
  std::optional<std::string> Take(int32_t env);

 private:
  std::mutex mutex_;
  std::unordered_map<int32_t, std::string> causes_;
  // causes_.size(). Whatever hands an env's step to another thread orders this
  // too, so a relaxed read never misses that env's entry.
  std::atomic<size_t> count_{0};
};

struct Recovery {
  Recovery(ep2_fields observation, int32_t num_envs)
      : last_good(observation, num_envs) {}

  LastGoodObservations last_good;
  InvalidActions invalid_actions;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_EPISODE_RECOVERY_H_
