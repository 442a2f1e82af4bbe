// The tile that a composite gives to a task inside it. Failures go on to the
// composite's own tile.
#ifndef ENVPOOL2_CORE_COMPOSE_INNER_TILE_H_
#define ENVPOOL2_CORE_COMPOSE_INNER_TILE_H_

#include <cstdint>
#include <string>

#include "envpool2/abi.h"
#include "envpool2/core/error.h"
#include "envpool2/core/selection.h"

namespace ep2::compose {

class InnerTile {
 public:
  // `rows` has the inner task's slots, and its `row` is where they start in
  // `outer`. If `failed` is given, a failure sets its row's entry there.
  InnerTile(const ep2_tile& outer, const TileRows& rows,
            uint8_t* failed = nullptr)
      : outer_(outer),
        rows_(rows),
        failed_(failed),
        tile_{rows.first_env,    rows.count, Fail,
              outer.interrupted, this,       rows.envs} {}
  InnerTile(const InnerTile&) = delete;
  InnerTile& operator=(const InnerTile&) = delete;

  const ep2_tile& get() const { return tile_; }

 private:
  static void Fail(const ep2_tile* tile, int32_t slot, const char* message) {
    const auto& self = *static_cast<const InnerTile*>(tile->pool);
    if (const int32_t row = self.rows_.RowOf(slot); row >= 0) {
      return self.FailRow(row, message);
    }
    // There is no telling which env is meant, so none of these can be trusted.
    const std::string cause =
        Join(message ? message : "the task gave no cause",
             " (the task named slot ", slot, ", which is not in its tile)");
    for (int32_t row = 0; row < self.rows_.count; ++row) {
      self.FailRow(row, cause.c_str());
    }
  }

  void FailRow(int32_t row, const char* message) const {
    if (failed_) failed_[row] = 1;
    outer_.fail(&outer_, ep2_slot_of(&outer_, rows_.row + row), message);
  }

  const ep2_tile& outer_;
  const TileRows rows_;
  uint8_t* const failed_;
  const ep2_tile tile_;
};

}  // namespace ep2::compose

#endif  // ENVPOOL2_CORE_COMPOSE_INNER_TILE_H_
