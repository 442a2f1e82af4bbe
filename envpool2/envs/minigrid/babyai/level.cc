#include "envpool2/envs/minigrid/babyai/level.h"

#include <algorithm>
#include <utility>

namespace ep2::minigrid::babyai {

Cell Level::AddObject(Point room, Cell object) {
  Place(room, object);
  looks_in_use_ |= BitOf(object);
  return object;
}

std::vector<Cell> Level::AddDistractors(Distractors distractors) {
  std::vector<Cell> added;
  added.reserve(distractors.count);
  while (static_cast<int>(added.size()) < distractors.count) {
    const Color color = builder.DrawColor();
    const Cell object(static_cast<Type>(builder.Draw(kKey, kBox + 1)), color);
    if (distractors.are_distinct && (looks_in_use_ & BitOf(object))) continue;
    added.push_back(
        AddObject(distractors.room ? *distractors.room : DrawRoom(), object));
  }
  return added;
}

Cell Level::AddRandomDoor(Point room, std::optional<DoorState> state) {
  const int side = DrawFreeSide(room);
  const Color color = builder.DrawColor();
  if (!state) state = builder.DrawBool() ? kLocked : kClosed;
  return grid[AddDoor(room, side, color, *state)];
}

int Level::DrawFreeSide(Point room) {
  while (true) {
    const int side = builder.Draw(0, 4);
    if (CanJoin(room, side)) return side;
  }
}

std::vector<Point> Level::DoorPlaces() {
  std::vector<Point> places;
  for (Point room = kFirstRoom; Exists(room); room = {room.x + 1, 0}) {
    for (; Exists(room); ++room.y) {
      for (int side = 0; side < 4; ++side) {
        if (IsJoined(room, side)) places.push_back(DoorPlace(room, side));
      }
    }
  }
  return places;
}

void Level::Connect(std::optional<Color> excluded) {
  constexpr int kMostTries = 5000;
  std::vector<Color> colors(kPalette.begin(), kPalette.end());
  colors.erase(std::remove(colors.begin(), colors.end(), excluded),
               colors.end());
  for (int tries = 1; !is_connected(); ++tries) {
    TryToConnect(colors);
    if (tries > kMostTries) throw DeadEnd();
  }
}

Point Level::DrawRoomOtherThan(Point room) {
  while (true) {
    const Point drawn = DrawRoom();
    if (!(drawn == room)) return drawn;
  }
}

void Level::PlaceAgentOutside(std::optional<Point> room) {
  do {
    PlaceAgent(DrawRoom());
  } while (room == RoomOf(builder.world.agent));
}

bool Level::IsAllWithinReach() const {
  const int width = grid.width();
  int out_of_reach = 0;
  grid.whole().ForEachPoint(
      [&](Point at) { out_of_reach += grid[at].type() >= kDoor; });

  // The outer wall keeps the search inside the grid.
  std::vector<uint8_t> is_reached(width * grid.height());
  std::vector<Point> frontier;
  frontier.reserve(is_reached.size());
  frontier.push_back(builder.world.agent);
  for (size_t next = 0; next < frontier.size() && out_of_reach > 0; ++next) {
    for (Point step : kAhead) {
      const Point at = frontier[next] + step;
      if (std::exchange(is_reached[at.y * width + at.x], true)) continue;
      const Type type = grid[at].type();
      out_of_reach -= type >= kDoor;
      if (type == kEmpty || type == kDoor) frontier.push_back(at);
    }
  }
  return out_of_reach == 0;
}

}  // namespace ep2::minigrid::babyai
