// Tasks with doors in a floor plan of their own.
#include "envpool2/envs/minigrid/rules.h"

namespace ep2::minigrid {
namespace {

class DoorKey : public Rules {
 public:
  struct Defaults {
    int size;
  };

  DoorKey(Spec& spec, Defaults defaults) {
    const int size = SizeOption(spec, "size", defaults.size, 5);
    shape = {.width = size, .height = size, .max_steps = 10 * size * size};
  }

  void Generate(Builder& level) const override {
    Grid& grid = level.grid;
    const int size = shape.width, split = level.Draw(2, size - 2);
    const Area left = {{0, 0}, split, size};
    grid.Enclose(grid.whole());
    grid.Set({size - 2, size - 2}, kGoalCell);
    grid.Line({split, 0}, kSouth, size);
    level.PlaceAgent(left);
    grid.Set({split, level.Draw(1, size - 2)}, {kDoor, kYellow, kLocked});
    level.Place({kKey, kYellow}, left);
    level.SetMission({"use the key to open the door and then get to the goal"});
  }
};

// The marks are the red door and the blue one.
class RedBlueDoors : public Rules {
 public:
  struct Defaults {
    int size;
  };

  RedBlueDoors(Spec& spec, Defaults defaults) {
    const int size = spec.IntOption("size", defaults.size, 3, kMaxSide / 2);
    shape = {.width = 2 * size,
             .height = size,
             .max_steps = 20 * size * size,
             .num_marks = 2};
  }

  void Generate(Builder& level) const override {
    const int size = shape.height, left = size / 2;
    const Area room = {{left, 0}, size, size};
    level.grid.Enclose(level.grid.whole());
    level.grid.Enclose(room);
    level.PlaceAgent(room);
    level.world.marks = {{left, level.Draw(1, size - 1)},
                         {left + size - 1, level.Draw(1, size - 1)}};
    level.grid.Set(level.world.marks[0], {kDoor, kRed, kClosed});
    level.grid.Set(level.world.marks[1], {kDoor, kBlue, kClosed});
    level.SetMission({"open the red door then the blue door"});
  }

  Verdict Step(World& world, int action) const override {
    const bool red_was_open = world.grid[world.marks[0]].is_open_door();
    const Verdict verdict = world.Act(action);
    if (!world.grid[world.marks[1]].is_open_door()) return verdict;
    return red_was_open ? kSuccess : kFailure;
  }
};

// Three rooms on each side of a hallway.
class LockedRoom : public Rules {
 public:
  explicit LockedRoom(Spec& spec) {
    const int size = SizeOption(spec, "size", 19, 10);
    shape = {.width = size, .height = size, .max_steps = 10 * size};
  }

  void Generate(Builder& level) const override {
    Grid& grid = level.grid;
    const int size = shape.width, depth = size / 3;
    const int left = size / 2 - 2, right = size / 2 + 2;
    const auto room = [&](int i) -> Area {
      return {{i % 2 * right, i / 2 * depth}, left + 1, depth + 1};
    };
    grid.Enclose(grid.whole());
    for (int x : {left, right}) grid.Line({x, 0}, kSouth, size);
    for (int y : {depth, 2 * depth}) {
      grid.Line({0, y}, kEast, left);
      grid.Line({right, y}, kEast, size - right);
    }

    const int locked = level.Draw(0, kNumRooms);
    grid.Set(level.DrawInside(room(locked)), kGoalCell);
    const Palette colors = level.DrawAllColors();
    for (int i = 0; i < kNumRooms; ++i) {
      grid.Set({i % 2 ? right : left, room(i).corner.y + 3},
               {kDoor, colors[i], i == locked ? kLocked : kClosed});
    }
    int with_key = locked;
    while (with_key == locked) with_key = level.Draw(0, kNumRooms);
    grid.Set(level.DrawInside(room(with_key)), {kKey, colors[locked]});
    level.PlaceAgent({{left, 0}, right - left, size});
    level.SetMission({"get the", NameOf(colors[locked]), "key from the",
                      NameOf(colors[with_key]), "room, unlock the",
                      NameOf(colors[locked]), "door and go to the goal"});
  }

 private:
  static constexpr int kNumRooms = 6;
};

// Nine rooms, twelve objects and no goal.
class Playground : public Rules {
 public:
  explicit Playground(Spec&) {
    shape = {.width = 3 * kRoom + 1, .height = 3 * kRoom + 1, .max_steps = 100};
  }

  void Generate(Builder& level) const override {
    level.grid.Enclose(level.grid.whole());
    for (int room = 0; room < 9; ++room) {
      const Point place = {room % 3, room / 3};
      if (place.x < 2) AddWall(level, place, kEast, kSouth);
      if (place.y < 2) AddWall(level, place, kSouth, kEast);
    }
    level.PlaceAgent();
    for (int i = 0; i < 12; ++i) level.Place(level.DrawObject());
    level.SetMission({});
  }

 private:
  static constexpr int kRoom = 6;

  static void AddWall(Builder& level, Point room, int side, int along) {
    const Point from = (room + kAhead[side]) * kRoom;
    level.grid.Line(from, along, kRoom);
    const Point door = from + kAhead[along] * level.Draw(1, kRoom - 1);
    level.grid.Set(door, {kDoor, level.DrawColor(), kClosed});
  }
};

[[maybe_unused]] const bool kRegistered = [] {
  Add<DoorKey>("DoorKey-5x5-v0", {.size = 5});
  Add<DoorKey>("DoorKey-6x6-v0", {.size = 6});
  Add<DoorKey>("DoorKey-8x8-v0", {.size = 8});
  Add<DoorKey>("DoorKey-16x16-v0", {.size = 16});
  Add<RedBlueDoors>("RedBlueDoors-6x6-v0", {.size = 6});
  Add<RedBlueDoors>("RedBlueDoors-8x8-v0", {.size = 8});
  Add<LockedRoom>("LockedRoom-v0");
  Add<Playground>("Playground-v0");
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid
