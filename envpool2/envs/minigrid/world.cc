#include "envpool2/envs/minigrid/world.h"

#include <algorithm>
#include <optional>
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

constexpr int kCellBytes = 2;

void Pack(Cell cell, uint8_t* bytes) {
  const Cell contents = cell.contents();
  const int held = contents.is_empty() ? 0 : contents.color() + 1;
  bytes[0] = cell.type() | cell.color() << 4;
  bytes[1] = cell.state() | cell.is_target() << 2 | held << 4;
}

constexpr bool IsValid(int looks, int details) {
  const int type = looks & 15, color = looks >> 4;
  const int state = details & 3, held = details >> 4;
  const bool is_known =
      type == kEmpty || type == kWall || (type >= kDoor && type <= kLava);
  return is_known && color < kNumColors && held <= kNumColors &&
         state <= (type == kDoor ? kLocked : kOpen);
}

constexpr Cell CellOf(int looks, int state) {
  return {static_cast<Type>(looks & 15), static_cast<Color>(looks >> 4),
          static_cast<DoorState>(state)};
}

// Nearly all cells have no details. These are those, by their first byte.
constexpr auto kPlainCells = [] {
  std::array<std::optional<Cell>, 256> cells{};
  for (int looks = 0; looks < 256; ++looks) {
    if (IsValid(looks, 0)) cells[looks] = std::optional(CellOf(looks, kOpen));
  }
  return cells;
}();

Cell Unpack(const uint8_t* bytes) {
  const int looks = bytes[0], details = bytes[1];
  if (details == 0 && kPlainCells[looks]) return *kPlainCells[looks];
  RequireValid(IsValid(looks, details), "cell");
  Cell cell = CellOf(looks, details & 3);
  if (const int held = details >> 4) {
    cell = cell.Holding(static_cast<Color>(held - 1));
  }
  return details & 4 ? cell.AsTarget() : cell;
}

void SnapshotCell(Archive& archive, const char* name, Cell& cell) {
  uint8_t bytes[kCellBytes];
  Pack(cell, bytes);
  archive.Field(name, bytes);
  if (archive.loading()) cell = Unpack(bytes);
}

void SnapshotRow(Archive& archive, Grid& grid, int y) {
  const int width = grid.width();
  Cell* const cells = grid.row(y);
  uint8_t bytes[kMaxSide * kCellBytes];
  if (archive.saving()) {
    for (int x = 0; x < width; ++x) Pack(cells[x], bytes + x * kCellBytes);
  }
  archive.Array("cells", bytes, {width, kCellBytes});
  if (archive.loading()) {
    for (int x = 0; x < width; ++x) cells[x] = Unpack(bytes + x * kCellBytes);
  }
}

void SnapshotPoint(Archive& archive, Point& point, const Grid& grid) {
  // A reset that has failed leaves points nowhere, and its row must still load.
  Point stored{std::max(point.x, 0), std::max(point.y, 0)};
  archive.Bounded<uint8_t>("x", stored.x, 0, grid.width() - 1);
  archive.Bounded<uint8_t>("y", stored.y, 0, grid.height() - 1);
  if (archive.loading()) point = stored;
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
  SnapshotPoint(archive, agent, grid);
  archive.Bounded<uint8_t>("direction", direction, kEast, kNorth);
  SnapshotCell(archive, "carried", carried);
  archive.Field("steps", steps);
  archive.Array("mission", reinterpret_cast<uint8_t*>(mission.data()),
                {kMissionBytes});
  archive.Each("rows", height, [&](int y) { SnapshotRow(archive, grid, y); });
  archive.Group(nullptr, [&] {
    for (Point& mark : marks) SnapshotPoint(archive, mark, grid);
  });
}

}  // namespace ep2::minigrid
