// Images of a world, other than the codes of the agent's view.
#ifndef ENVPOOL2_ENVS_MINIGRID_PICTURES_H_
#define ENVPOOL2_ENVS_MINIGRID_PICTURES_H_

#include <cstdint>

#include "envpool2/envs/minigrid/tiles.h"
#include "envpool2/envs/minigrid/world.h"

namespace ep2::minigrid {

// What DrawView has written. A cell that is hidden has the type 0.
struct View {
  const uint8_t* codes;
  int size;

  const uint8_t* At(int column, int row) const {
    return codes + 3 * (column * size + row);
  }
};

// Writes image[x][y]: each cell's codes, with the agent in place of its cell.
void EncodeGrid(const World& world, uint8_t* image);

// RGB, with the agent at the bottom, looking up.
void PaintView(View view, const Tiles& tiles, uint8_t* rgb);

// RGB, with the cells lit that are seen in `view`, unless that is null.
void PaintGrid(const World& world, const View* view, const Tiles& tiles,
               uint8_t* rgb);

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_PICTURES_H_
