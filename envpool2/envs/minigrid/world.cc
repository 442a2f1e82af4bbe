#include "envpool2/envs/minigrid/world.h"

#include <algorithm>
#include <utility>

namespace ep2::minigrid {
namespace {

Cell Toggled(Cell cell, Cell carried) {
  if (cell.type() == kBox) return cell.contents();
  if (cell.state() == kLocked && !carried.LooksLike({kKey, cell.color()})) {
    return cell;
  }
  return {kDoor, cell.color(), cell.state() == kOpen ? kClosed : kOpen};
}

constexpr int kCellBytes = sizeof(uint16_t);

void RequireWellFormed(const uint16_t* packed, int count) {
  uint16_t malformed = 0;
  for (int i = 0; i < count; ++i) malformed |= Cell::IsMalformed(packed[i]);
  RequireValid(!malformed, "cell");
}

// Calls convert(x, count) for stretches that cover a row. Where it can, it
// gives them the width of a vector, and lets the last overlap the one before,
// since a loop of unknown length is slow for so few cells.
template <typename Convert>
void CoverRow(int width, Convert convert) {
  constexpr int kVector = 8;
  if (width < kVector) return convert(0, width);
  for (int x = 0; x < width; x += kVector) {
    convert(std::min(x, width - kVector), kVector);
  }
}

bool IsDescribing(const Archive& archive) {
  return !archive.saving() && !archive.loading();
}

// Names a field whose bytes are moved piece by piece.
void Describe(Archive& archive, const char* name,
              std::initializer_list<int64_t> shape) {
  uint8_t unused = 0;
  archive.Array(name, &unused, shape, archive.kWritable);
}

void SnapshotCarried(Archive& archive, Cell& cell) {
  if (IsDescribing(archive)) return Describe(archive, "carried", {kCellBytes});
  uint16_t packed = cell.Packed();
  archive(packed);
  if (!archive.loading()) return;
  RequireWellFormed(&packed, 1);
  cell = Cell::Unpacked(packed);
}

// `packed` has room for the rows.
void SnapshotRows(Archive& archive, Grid& grid, int first, int count,
                  uint16_t* packed) {
  const int width = grid.width();
  for (int y = 0; archive.saving() && y < count; ++y) {
    const Cell* const cells = grid.row(first + y);
    uint16_t* const to = packed + y * width;
    CoverRow(width, [&](int x, int length) {
#pragma GCC unroll 1
      for (int i = 0; i < length; ++i) (to + x)[i] = (cells + x)[i].Packed();
    });
  }
  archive.Array(nullptr, packed, {count, width});
  if (!archive.loading()) return;
  RequireWellFormed(packed, count * width);
  for (int y = 0; y < count; ++y) {
    Cell* const cells = grid.row(first + y);
    const uint16_t* const from = packed + y * width;
    CoverRow(width, [&](int x, int length) {
#pragma GCC unroll 1
      for (int i = 0; i < length; ++i)
        (cells + x)[i] = Cell::Unpacked((from + x)[i]);
    });
  }
}

void SnapshotGrid(Archive& archive, Grid& grid) {
  const int width = grid.width(), height = grid.height();
  if (IsDescribing(archive)) {
    return Describe(archive, "grid", {height, width, kCellBytes});
  }
  constexpr int kRowsAtOnce = 16;
  uint16_t packed[kRowsAtOnce * kMaxSide];
  for (int y = 0; y < height; y += kRowsAtOnce) {
    SnapshotRows(archive, grid, y, std::min(kRowsAtOnce, height - y), packed);
  }
}

void SnapshotPoints(Archive& archive, const char* name, Point* points,
                    std::initializer_list<int64_t> shape, const Grid& grid) {
  if (IsDescribing(archive)) {
    Describe(archive, name, shape);
    return archive.Limit(0, std::max(grid.width(), grid.height()) - 1);
  }
  const int64_t count = shape.size() == 1 ? 1 : *shape.begin();
  for (Point* point = points; point != points + count; ++point) {
    // A failed reset leaves points nowhere, and its row must still load.
    uint8_t x = std::max(point->x, 0), y = std::max(point->y, 0);
    archive(x, y);
    archive.Require(grid.Contains({x, y}), name);
    if (archive.loading()) *point = {x, y};
  }
}

}  // namespace

Verdict World::Act(int action) {
  const Point place = front();
  const Cell cell = grid[place];
  switch (action) {
    case kLeft:
      direction = (direction + 3) % 4;
      break;
    case kRight:
      direction = (direction + 1) % 4;
      break;
    case kForward:
      if (cell.is_walkable()) agent = place;
      if (cell.type() == kGoal) return kSuccess;
      if (cell.type() == kLava) return kFailure;
      break;
    case kPickUp:
      if (cell.is_portable() && carried.is_empty()) {
        grid.Set(place, std::exchange(carried, cell));
      }
      break;
    case kDrop:
      if (!carried.is_empty() && cell.is_empty()) {
        grid.Set(place, std::exchange(carried, cell));
      }
      break;
    case kToggle:
      if (cell.type() == kDoor || cell.type() == kBox) {
        grid.Set(place, Toggled(cell, carried));
      }
      break;
  }
  return kGoesOn;
}

__attribute__((flatten)) void World::Snapshot(Archive& archive) {
  archive.Field("generator", generator);
  int width = grid.width(), height = grid.height();
  archive.Bounded<uint8_t>("width", width, width, width);
  archive.Bounded<uint8_t>("height", height, height, height);
  SnapshotPoints(archive, "position", &agent, {2}, grid);
  archive.Bounded<uint8_t>("direction", direction, kEast, kNorth,
                           archive.kWritable);
  SnapshotCarried(archive, carried);
  archive.Field("steps", steps);
  archive.Array("mission", reinterpret_cast<uint8_t*>(mission.data()),
                {static_cast<int64_t>(mission.size())});
  SnapshotGrid(archive, grid);
  if (const int64_t count = marks.size()) {
    SnapshotPoints(archive, "tracked", marks.data(), {count, 2}, grid);
  }
}

}  // namespace ep2::minigrid
