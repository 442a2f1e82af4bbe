// The picture of one cell, with the bytes that MiniGrid gives it.
#ifndef ENVPOOL2_ENVS_MINIGRID_TILES_H_
#define ENVPOOL2_ENVS_MINIGRID_TILES_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "envpool2/envs/minigrid/grid.h"

namespace ep2::minigrid {

inline constexpr int kNoAgent = 4;  // in place of a direction

struct Look {
  Type type;
  Color color;
  DoorState state;
  bool is_lit;
  int agent = kNoAgent;
};

// Paints each tile when it is first asked for. Any thread may use it.
class Tiles {
 public:
  explicit Tiles(int size) : size_(size) {}
  Tiles(const Tiles&) = delete;
  Tiles& operator=(const Tiles&) = delete;
  ~Tiles();

  int size() const { return size_; }

  // (size, size, 3) RGB.
  const uint8_t* Of(Look look) const {
    const int cell = (look.type * kNumColors + look.color) * kNumStates;
    Slot& slot =
        slots_[(look.agent * 2 + look.is_lit) * kNumCells + cell + look.state];
    const uint8_t* tile = slot.load(std::memory_order_acquire);
    return tile ? tile : Paint(look, slot);
  }

 private:
  using Slot = std::atomic<const uint8_t*>;
  static constexpr int kNumStates = kLocked + 1;
  static constexpr int kNumCells = (kLava + 1) * kNumColors * kNumStates;

  __attribute__((cold)) const uint8_t* Paint(Look look, Slot& slot) const;

  const int size_;
  mutable std::array<Slot, (kNoAgent + 1) * 2 * kNumCells> slots_{};
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_TILES_H_
