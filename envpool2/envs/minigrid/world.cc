#include "envpool2/envs/minigrid/world.h"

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

void PutCell(ByteWriter& out, Cell cell) {
  const Cell contents = cell.contents();
  const int held = contents.is_empty() ? 0 : contents.color() + 1;
  out.Put<uint8_t>(cell.type() | cell.color() << 4);
  out.Put<uint8_t>(cell.state() | cell.is_target() << 2 | held << 4);
}

Cell TakeCell(ByteReader& in) {
  const int looks = in.Take<uint8_t>(), details = in.Take<uint8_t>();
  const int type = looks & 15, color = looks >> 4;
  const int state = details & 3, held = details >> 4;
  const bool is_known =
      type == kEmpty || type == kWall || (type >= kDoor && type <= kLava);
  RequireValid(is_known && color < kNumColors && held <= kNumColors &&
                   state <= (type == kDoor ? kLocked : kOpen),
               "cell");
  Cell cell(static_cast<Type>(type), static_cast<Color>(color),
            static_cast<DoorState>(state));
  if (held) cell = cell.Holding(static_cast<Color>(held - 1));
  return details & 4 ? cell.AsTarget() : cell;
}

void PutPoint(ByteWriter& out, Point point) {
  out.Put<uint8_t>(point.x);
  out.Put<uint8_t>(point.y);
}

Point TakePoint(ByteReader& in, const Grid& grid) {
  return {in.TakeBelow<uint8_t>(grid.width(), "position"),
          in.TakeBelow<uint8_t>(grid.height(), "position")};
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

size_t World::StateBytes(int width, int height, int num_marks) {
  constexpr size_t kSizeBytes = 2, kAgentBytes = 2 + 1 + 2 + sizeof(steps);
  return Generator::kStateBytes + kSizeBytes + kAgentBytes + kMissionBytes +
         2 * (width * height + num_marks);
}

void World::Save(ByteWriter& out) const {
  generator.Save(out);
  PutPoint(out, {grid.width(), grid.height()});
  PutPoint(out, agent);
  out.Put<uint8_t>(direction);
  PutCell(out, carried);
  out.Put(steps);
  out.Put(mission);
  for (int y = 0; y < grid.height(); ++y) {
    for (int x = 0; x < grid.width(); ++x) PutCell(out, grid[{x, y}]);
  }
  for (Point mark : marks) PutPoint(out, mark);
}

void World::Load(ByteReader& in) {
  generator.Load(in);
  const Point size{in.Take<uint8_t>(), in.Take<uint8_t>()};
  RequireValid(size == Point{grid.width(), grid.height()}, "size");
  agent = TakePoint(in, grid);
  direction = in.TakeBelow<uint8_t>(4, "direction");
  carried = TakeCell(in);
  steps = in.Take<uint32_t>();
  mission = in.Take<Mission>();
  for (int y = 0; y < grid.height(); ++y) {
    for (int x = 0; x < grid.width(); ++x) grid.Set({x, y}, TakeCell(in));
  }
  for (Point& mark : marks) mark = TakePoint(in, grid);
}

}  // namespace ep2::minigrid
