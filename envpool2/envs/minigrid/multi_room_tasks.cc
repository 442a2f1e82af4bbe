// A chain of rooms of random sizes, with the goal in the last.
#include <vector>

#include "envpool2/envs/minigrid/rules.h"

namespace ep2::minigrid {
namespace {

constexpr int kSmallestRoom = 4;
constexpr int kMostRooms = 100;
constexpr int kTriesPerRoom = 8;

struct Room {
  Area area;
  Point entrance;
  int entrance_side;
};

// Not symmetric: `room` may share its top or left wall, but no other.
bool IsClearOf(Area room, Area other) {
  return room.corner.x + room.width < other.corner.x ||
         other.corner.x + other.width <= room.corner.x ||
         room.corner.y + room.height < other.corner.y ||
         other.corner.y + other.height <= room.corner.y;
}

// Of a room's corner, the offset of its wall on `side`.
Point WallStart(Area room, int side) {
  return {side == kEast ? room.width - 1 : 0,
          side == kSouth ? room.height - 1 : 0};
}

class MultiRoom : public Rules {
 public:
  struct Defaults {
    int count;
    int largest;
  };

  MultiRoom(Spec& spec, Defaults defaults) {
    fewest_ = spec.IntOption("minNumRooms", defaults.count, 1, kMostRooms);
    most_ = spec.IntOption("maxNumRooms", defaults.count, fewest_, kMostRooms);
    largest_ = SizeOption(spec, "maxRoomSize", defaults.largest, kSmallestRoom);
    shape = {.width = SizeOption(spec, "width", 25, kSmallestRoom),
             .height = SizeOption(spec, "height", 25, kSmallestRoom + 1),
             .max_steps = 20 * most_};
  }

  void Generate(Builder& level) const override {
    const size_t count = level.Draw(fewest_, most_ + 1);
    std::vector<Room> rooms;
    while (rooms.size() < count) {
      rooms.clear();
      const Point corner{level.Draw(0, shape.width - 2),
                         level.Draw(0, shape.width - 2)};
      bool grew = TryRoom(level, rooms, corner, kWest);
      while (grew && rooms.size() < count) grew = Extend(level, rooms);
    }

    int color = kNumColors;  // an index into kPalette; no two in a row
    for (const Room& room : rooms) {
      level.grid.Enclose(room.area);
      if (&room == &rooms.front()) continue;
      const int drawn = level.Draw(0, kNumColors - (color < kNumColors));
      color = drawn + (drawn >= color);
      level.grid.Set(room.entrance, {kDoor, kPalette[color], kClosed});
    }
    level.PlaceAgent(rooms.front().area);
    level.Place(kGoalCell, rooms.back().area);
    level.SetMission({"traverse the rooms to get to the goal"});
  }

 private:
  bool Extend(Builder& level, std::vector<Room>& rooms) const {
    const Room last = rooms.back();
    for (int tries = 0; tries < kTriesPerRoom; ++tries) {
      int side = level.Draw(0, 3);
      side += side >= last.entrance_side;
      const Point along = side % 2 == 0
                              ? Point{0, level.Draw(1, last.area.height - 1)}
                              : Point{level.Draw(1, last.area.width - 1), 0};
      const Point door = last.area.corner + WallStart(last.area, side) + along;
      if (TryRoom(level, rooms, door, Opposite(side))) return true;
    }
    return false;
  }

  bool TryRoom(Builder& level, std::vector<Room>& rooms, Point door,
               int side) const {
    Area area{door, level.Draw(kSmallestRoom, largest_ + 1),
              level.Draw(kSmallestRoom, largest_ + 1)};
    if (!rooms.empty()) {
      const Point along = side % 2 == 0
                              ? Point{0, level.Draw(2 - area.height, 0)}
                              : Point{level.Draw(2 - area.width, 0), 0};
      area.corner = door - WallStart(area, side) + along;
    }
    const Point beyond = area.corner + Point{area.width - 1, area.height};
    if (!level.grid.Contains(area.corner) || !level.grid.Contains(beyond)) {
      return false;
    }
    for (size_t i = 0; i + 1 < rooms.size(); ++i) {
      if (!IsClearOf(area, rooms[i].area)) return false;
    }
    rooms.push_back({area, door, side});
    return true;
  }

  int fewest_, most_, largest_;
};

[[maybe_unused]] const bool kRegistered = [] {
  Add<MultiRoom>("MultiRoom-N2-S4-v0", {.count = 2, .largest = 4});
  Add<MultiRoom>("MultiRoom-N4-S5-v0",
                 {.count = 6, .largest = 5});  // Six, as in MiniGrid.
  Add<MultiRoom>("MultiRoom-N4-S5-v1", {.count = 4, .largest = 5});
  Add<MultiRoom>("MultiRoom-N6-v0", {.count = 6, .largest = 10});
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid
