// What the agent sees: a square ahead of it, less what walls and doors hide.
#ifndef ENVPOOL2_ENVS_MINIGRID_VIEW_H_
#define ENVPOOL2_ENVS_MINIGRID_VIEW_H_

#include <cstdint>
#include <cstring>

#include "envpool2/envs/minigrid/world.h"

namespace ep2::minigrid {

inline constexpr int kUsualViewSize = 7;
inline constexpr int kMaxViewSize = 31;  // a row of the view is one word

// The bits of `clear` that are joined to a bit of `lit` by a run of its bits.
inline uint32_t Flood(uint32_t lit, uint32_t clear, int size) {
  lit &= clear;
  const uint32_t upwards = ((clear + lit) ^ clear) & clear;
  for (int reach = 1; reach < size; reach *= 2) {
    lit |= clear & lit >> reach;
    clear &= clear >> reach;
  }
  return lit | upwards;
}

// Writes image[column][row], with the agent in the middle of the last row.
// With a constant `size` the loops unroll, which is why this is inlined.
__attribute__((always_inline)) inline void DrawView(const World& world,
                                                    int size,
                                                    bool through_walls,
                                                    uint8_t* image) {
  const int last = size - 1;
  const ptrdiff_t back = -world.grid.Offset(kAhead[world.direction]);
  const ptrdiff_t right = world.grid.Offset(kAhead[(world.direction + 1) % 4]);
  const Cell* const far_left =
      &world.grid[world.agent] - last * back - size / 2 * right;

  // Light spreads sideways through clear cells, and from those into the three
  // cells ahead of each. A row's mask has a bit for each column.
  uint32_t visible[kMaxViewSize];
  uint32_t lit = 1u << size / 2;
#pragma GCC unroll 7
  for (int row = last; row >= 0; --row) {
    visible[row] = through_walls ? ~0u : 0;
    if (through_walls || lit == 0) continue;
    uint32_t opaque = 0;
#pragma GCC unroll 7
    for (int column = last; column >= 0; --column) {
      const Cell cell = far_left[row * back + column * right];
      opaque = 2 * opaque + (cell.bits() >> Cell::kOpaqueBit);
    }
    const uint32_t clear = Flood(lit, opaque ^ ((1u << size) - 1), size);
    const uint32_t spread = clear | clear << 1 | clear >> 1;
    visible[row] = lit | spread;
    lit = spread;
  }

  // Each store's fourth byte is overwritten by the next.
#pragma GCC unroll 7
  for (int column = 0; column < size; ++column) {
#pragma GCC unroll 7
    for (int row = 0; row < size; ++row) {
      const uint32_t pixel = far_left[row * back + column * right].bits() &
                             -(visible[row] >> column & 1);
      const bool is_final = column == last && row == last;
      std::memcpy(image + 3 * (column * size + row), &pixel, is_final ? 3 : 4);
    }
  }
  const uint32_t in_hand = world.carried.bits();
  std::memcpy(image + 3 * (size / 2 * size + last), &in_hand, 3);
}

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_VIEW_H_
