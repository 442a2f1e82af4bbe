#include "envpool2/envs/minigrid/pictures.h"

#include <cstring>

namespace ep2::minigrid {
namespace {

constexpr uint8_t kAgentType = 10;
constexpr int kUsualTileSize = 8;

// With a constant `size` the copies are a few moves each.
__attribute__((always_inline)) inline uint8_t* CopyRowOfTiles(
    const uint8_t* const* tiles, int count, int size, uint8_t* rgb) {
  const size_t line_bytes = 3 * size;
  for (int line = 0; line < size; ++line) {
    for (int i = 0; i < count; ++i, rgb += line_bytes) {
      std::memcpy(rgb, tiles[i] + line * line_bytes, line_bytes);
    }
  }
  return rgb;
}

template <typename LookAt>
void PaintTiles(int width, int height, const Tiles& tiles, uint8_t* rgb,
                LookAt look_at) {
  const uint8_t* row[kMaxSide];
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) row[x] = tiles.Of(look_at(Point{x, y}));
    rgb = tiles.size() == kUsualTileSize
              ? CopyRowOfTiles(row, width, kUsualTileSize, rgb)
              : CopyRowOfTiles(row, width, tiles.size(), rgb);
  }
}

bool IsSeen(const World& world, View view, Point at) {
  const Point offset = at - world.agent;
  const int column =
      view.size / 2 + Dot(offset, kAhead[(world.direction + 1) % 4]);
  const int row = view.size - 1 - Dot(offset, kAhead[world.direction]);
  return Area{{0, 0}, view.size, view.size}.Contains({column, row}) &&
         *view.At(column, row) != 0;
}

}  // namespace

void EncodeGrid(const World& world, uint8_t* image) {
  const int width = world.grid.width(), height = world.grid.height();
  uint8_t* next = image;
  for (int x = 0; x < width; ++x) {
    for (int y = 0; y < height; ++y, next += 3) {
      const uint32_t codes = world.grid[{x, y}].bits();
      std::memcpy(next, &codes, 3);
    }
  }
  uint8_t* agent = image + 3 * (world.agent.x * height + world.agent.y);
  agent[0] = kAgentType;
  agent[1] = kRed;
  agent[2] = world.direction;
}

void PaintView(View view, const Tiles& tiles, uint8_t* rgb) {
  const Point agent{view.size / 2, view.size - 1};
  PaintTiles(view.size, view.size, tiles, rgb, [&](Point at) {
    const uint8_t* codes = view.At(at.x, at.y);
    return Look{.type = codes[0] ? static_cast<Type>(codes[0]) : kEmpty,
                .color = static_cast<Color>(codes[1]),
                .state = static_cast<DoorState>(codes[2]),
                .is_lit = codes[0] != 0,
                .agent = at == agent ? kNorth : kNoAgent};
  });
}

void PaintGrid(const World& world, const View* view, const Tiles& tiles,
               uint8_t* rgb) {
  const Grid& grid = world.grid;
  PaintTiles(grid.width(), grid.height(), tiles, rgb, [&](Point at) {
    return Look{.type = grid[at].type(),
                .color = grid[at].color(),
                .state = grid[at].state(),
                .is_lit = view && IsSeen(world, *view, at),
                .agent = at == world.agent ? world.direction : kNoAgent};
  });
}

}  // namespace ep2::minigrid
