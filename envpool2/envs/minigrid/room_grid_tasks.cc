// Tasks with locked doors in a grid of rooms.
#include <stdexcept>

#include "envpool2/envs/minigrid/room_grid.h"
#include "envpool2/envs/minigrid/rules.h"

namespace ep2::minigrid {
namespace {

constexpr int kRoomSize = 6;

// The step limit is so many times a room's area.
Shape ShapeOfRooms(int columns, int rows, int room_size, int steps_per_cell) {
  return {.width = columns * (room_size - 1) + 1,
          .height = rows * (room_size - 1) + 1,
          .max_steps = steps_per_cell * room_size * room_size};
}

// The mark is the door.
class Unlock : public Rules {
 public:
  explicit Unlock(Spec&) {
    shape = ShapeOfRooms(2, 1, kRoomSize, 8);
    shape.num_marks = 1;
  }

  void Generate(Builder& level) const override {
    RoomGrid rooms(level, kRoomSize);
    const Color color = level.DrawColor();
    level.world.marks[0] = rooms.AddDoor(kFirstRoom, kEast, color, kLocked);
    rooms.Place(kFirstRoom, {kKey, color});
    rooms.PlaceAgent(kFirstRoom);
    level.SetMission({"open the door"});
  }

  Verdict Step(World& world, int action) const override {
    const Verdict verdict = world.Act(action);
    return world.grid[world.marks[0]].is_open_door() ? kSuccess : verdict;
  }
};

class PickUp : public Rules {
 public:
  Verdict Step(World& world, int action) const override {
    const Verdict verdict = world.Act(action);
    return world.carried.is_target() ? kSuccess : verdict;
  }

 protected:
  static void PlaceTarget(Builder& level, RoomGrid& rooms, Point room,
                          Cell object) {
    rooms.Place(room, object.AsTarget());
    level.SetMission(
        {"pick up the", NameOf(object.color()), NameOf(object.type())});
  }
};

class UnlockPickup : public PickUp {
 public:
  struct Defaults {
    bool blocked;
  };

  UnlockPickup(Spec&, Defaults defaults) : blocked_(defaults.blocked) {
    shape = ShapeOfRooms(2, 1, kRoomSize, defaults.blocked ? 16 : 8);
  }

  void Generate(Builder& level) const override {
    RoomGrid rooms(level, kRoomSize);
    PlaceTarget(level, rooms, kSecondRoom, {kBox, level.DrawColor()});
    const Color color = level.DrawColor();
    const Point door = rooms.AddDoor(kFirstRoom, kEast, color, kLocked);
    if (blocked_) {
      level.grid.Set(door + kAhead[kWest], {kBall, level.DrawColor()});
    }
    rooms.Place(kFirstRoom, {kKey, color});
    rooms.PlaceAgent(kFirstRoom);
  }

 private:
  bool blocked_;
};

class KeyCorridor : public PickUp {
 public:
  struct Defaults {
    int room_size;
    int rows;
  };

  KeyCorridor(Spec& spec, Defaults defaults)
      : room_size_(
            spec.IntOption("room_size", defaults.room_size, 3, kMaxSide / 3)),
        rows_(spec.IntOption("num_rows", defaults.rows, 1,
                             (kMaxSide - 1) / (room_size_ - 1))),
        type_(TypeOption(spec, "obj_type", kBall, {kKey, kBall, kBox})) {
    shape = ShapeOfRooms(3, rows_, room_size_, 30);
  }

  void Generate(Builder& level) const override {
    RoomGrid rooms(level, room_size_);
    for (int row = 1; row < rows_; ++row) rooms.OpenWall({1, row}, kNorth);
    const Point locked = {2, level.Draw(0, rows_)};
    const Color color = level.DrawColor();
    rooms.AddDoor(locked, kWest, color, kLocked);
    PlaceTarget(level, rooms, locked, {type_, level.DrawColor()});
    rooms.Place({0, level.Draw(0, rows_)}, {kKey, color});
    rooms.PlaceAgent({1, rows_ / 2});
    rooms.ConnectAll();
  }

 private:
  int room_size_, rows_;
  Type type_;
};

enum Hindrances { kOnlyLocks, kKeysInBoxes, kBoxesAndBalls };

class ObstructedMaze : public PickUp {
 protected:
  static constexpr Cell kPrize{kBall, kBlue};

  ObstructedMaze(Spec& spec, Hindrances hindrances)
      : key_in_box_(spec.BoolOption("key_in_box", hindrances >= kKeysInBoxes)),
        blocked_(spec.BoolOption("blocked", hindrances >= kBoxesAndBalls)) {}

  void AddLockedDoor(Builder& level, RoomGrid& rooms, Point room, int side,
                     Color color) const {
    const Point door = rooms.AddDoor(room, side, color, kLocked);
    if (blocked_) level.grid.Set(door - kAhead[side], {kBall, kGreen});
  }

  Cell KeyOf(Color color) const {
    return key_in_box_ ? Cell(kBox, kGrey).Holding(color) : Cell(kKey, color);
  }

 private:
  bool key_in_box_, blocked_;
};

class TwoRoomMaze : public ObstructedMaze {
 public:
  struct Defaults {
    Hindrances hindrances;
  };

  TwoRoomMaze(Spec& spec, Defaults defaults)
      : ObstructedMaze(spec, defaults.hindrances) {
    shape = ShapeOfRooms(2, 1, kRoomSize, 8);
  }

  void Generate(Builder& level) const override {
    RoomGrid rooms(level, kRoomSize);
    const Color color = level.DrawAllColors()[0];
    AddLockedDoor(level, rooms, kFirstRoom, kEast, color);
    rooms.Place(kFirstRoom, KeyOf(color));
    PlaceTarget(level, rooms, kSecondRoom, kPrize);
    rooms.PlaceAgent(kFirstRoom);
  }
};

constexpr Point kEastRoom = {2, 1};

class NineRoomMaze : public ObstructedMaze {
 public:
  struct Defaults {
    int version;
    Hindrances hindrances;
    Point start;
    int quarters;
    int visited;
  };

  NineRoomMaze(Spec& spec, Defaults defaults)
      : ObstructedMaze(spec, defaults.hindrances),
        keys_last_(defaults.version == 1),
        quarters_(spec.IntOption("num_quarters", defaults.quarters, 1, 4)) {
    const auto room =
        PointOption(spec, "agent_room", defaults.start, {{0, 0}, 3, 3});
    if (!room) throw WrongType("agent_room must be a pair of integers");
    start_ = *room;
    const int visited =
        spec.IntOption("num_rooms_visited", defaults.visited, 1, 1'000'000);
    shape = ShapeOfRooms(3, 3, kRoomSize, 4 * visited);
  }

  void Generate(Builder& level) const override {
    RoomGrid rooms(level, kRoomSize);
    const Palette colors = level.DrawAllColors();
    for (int side = 0; side < quarters_; ++side) {
      const Point room = kMiddleRoom + kAhead[side];
      const auto color = [&](int turn) {
        return colors[(side + turn + kNumColors) % kNumColors];
      };
      rooms.AddDoor(kMiddleRoom, side, colors[side], kClosed);
      for (int turn : {-1, 1}) {
        AddLockedDoor(level, rooms, room, (side + turn + 4) % 4, color(turn));
        if (!keys_last_) rooms.Place(room, KeyOf(color(turn)));
      }
      if (!keys_last_) continue;
      for (int turn : {-1, 1}) rooms.Place(room, KeyOf(color(turn)));
    }
    constexpr Point kCorners[] = {{2, 0}, {2, 2}, {0, 2}, {0, 0}};
    PlaceTarget(level, rooms, kCorners[level.Draw(0, quarters_)], kPrize);
    rooms.PlaceAgent(start_);
  }

 private:
  bool keys_last_;  // Otherwise a door's ball may replace the other's key.
  int quarters_;
  Point start_;
};

[[maybe_unused]] const bool kRegistered = [] {
  Add<Unlock>("Unlock-v0");
  Add<UnlockPickup>("UnlockPickup-v0", {.blocked = false});
  Add<UnlockPickup>("BlockedUnlockPickup-v0", {.blocked = true});
  Add<KeyCorridor>("KeyCorridorS3R1-v0", {.room_size = 3, .rows = 1});
  Add<KeyCorridor>("KeyCorridorS3R2-v0", {.room_size = 3, .rows = 2});
  Add<KeyCorridor>("KeyCorridorS3R3-v0", {.room_size = 3, .rows = 3});
  Add<KeyCorridor>("KeyCorridorS4R3-v0", {.room_size = 4, .rows = 3});
  Add<KeyCorridor>("KeyCorridorS5R3-v0", {.room_size = 5, .rows = 3});
  Add<KeyCorridor>("KeyCorridorS6R3-v0", {.room_size = 6, .rows = 3});
  Add<TwoRoomMaze>("ObstructedMaze-1Dl-v0", {.hindrances = kOnlyLocks});
  Add<TwoRoomMaze>("ObstructedMaze-1Dlh-v0", {.hindrances = kKeysInBoxes});
  Add<TwoRoomMaze>("ObstructedMaze-1Dlhb-v0", {.hindrances = kBoxesAndBalls});
  Add<NineRoomMaze>("ObstructedMaze-2Dl-v0", {.version = 0,
                                              .hindrances = kOnlyLocks,
                                              .start = kEastRoom,
                                              .quarters = 1,
                                              .visited = 4});
  Add<NineRoomMaze>("ObstructedMaze-2Dlh-v0", {.version = 0,
                                               .hindrances = kKeysInBoxes,
                                               .start = kEastRoom,
                                               .quarters = 1,
                                               .visited = 4});
  for (int version : {0, 1}) {
    const auto add = [&](const char* name, Point start, int quarters,
                         int visited) {
      Add<NineRoomMaze>(name + ("-v" + std::to_string(version)),
                        {.version = version,
                         .hindrances = kBoxesAndBalls,
                         .start = start,
                         .quarters = quarters,
                         .visited = visited});
    };
    add("ObstructedMaze-2Dlhb", kEastRoom, 1, 4);
    add("ObstructedMaze-1Q", kMiddleRoom, 1, 5);
    add("ObstructedMaze-2Q", kEastRoom, 2, 11);
    add("ObstructedMaze-Full", kMiddleRoom, 4, 25);
  }
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid
