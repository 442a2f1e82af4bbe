// Tasks with one errand somewhere in a maze of rooms.
#include <stdexcept>

#include "envpool2/envs/minigrid/babyai/rules.h"

namespace ep2::minigrid::babyai {
namespace {

constexpr int kUsualDistractors = 18;

// The agent, doors, and objects all over the maze, which it returns.
std::vector<Cell> Furnish(Level& level, int count) {
  level.PlaceAgentOutside();
  level.Connect();
  return level.AddDistractors({.count = count});
}

struct GoToDefaults {
  Layout layout = {};
  int count = kUsualDistractors;
  bool doors_open = false;
};

Rules GoToInMaze(Spec& spec, GoToDefaults defaults) {
  const Layout layout = LayoutOptions(spec, defaults.layout);
  const int count = DistractorsOption(spec, defaults.count, 1);
  const bool doors_open = spec.BoolOption("doors_open", defaults.doors_open);
  const auto generate = [=](Level& level) -> Result {
    const std::vector<Cell> objects = Furnish(level, count);
    if (!level.IsAllWithinReach()) return kRejected;
    if (doors_open) {
      for (Point at : level.DoorPlaces()) {
        level.grid.Set(at, {kDoor, level.grid[at].color(), kOpen});
      }
    }
    return GoTo(Like(level.builder.DrawFrom(objects)));
  };
  return {layout, generate};
}

Rules OpenInMaze(Spec& spec) {
  const auto generate = [](Level& level) -> Result {
    Furnish(level, kUsualDistractors);
    if (!level.IsAllWithinReach()) return kRejected;
    return Open(Like(level.grid[level.builder.DrawFrom(level.DoorPlaces())]));
  };
  return {LayoutOptions(spec, {}), generate};
}

Rules PickUpInMaze(Spec& spec, bool is_blocked) {
  const auto generate = [=](Level& level) -> Result {
    const std::vector<Cell> objects =
        Furnish(level, is_blocked ? 20 : kUsualDistractors);
    if (level.IsAllWithinReach() == is_blocked) return kRejected;
    return PickUp(Like(level.builder.DrawFrom(objects)));
  };
  return {LayoutOptions(spec, {}), generate};
}

struct LockedRoom {
  Point room;
  Cell door;
};

// With its key in another room.
LockedRoom AddLockedRoom(Level& level) {
  const Point room = level.DrawRoom();
  const Cell door = level.AddRandomDoor(room, kLocked);
  level.AddObject(level.DrawRoomOtherThan(room), {kKey, door.color()});
  return {room, door};
}

// Puts so many objects in each of the other rooms, and the agent in one.
void FurnishOutside(Level& level, const Layout& layout, Point locked,
                    int count) {
  for (int x = 0; x < layout.columns; ++x) {
    for (int y = 0; y < layout.rows; ++y) {
      const Point room{x, y};
      if (room == locked) continue;
      level.AddDistractors({.count = count, .room = room});
    }
  }
  level.PlaceAgentOutside(locked);
}

Rules GoToImpUnlock(Spec& spec) {
  const Layout layout = LayoutOptions(spec, {});
  const auto generate = [=](Level& level) -> Result {
    const Point locked = AddLockedRoom(level).room;
    level.Connect();
    FurnishOutside(level, layout, locked, 2);
    if (!level.IsAllWithinReach()) return kRejected;
    return GoTo(Like(level.AddDistractors({.count = 1, .room = locked})[0]));
  };
  return {layout, generate};
}

Rules Unlock(Spec& spec) {
  const Layout layout = LayoutOptions(spec, {});
  const auto generate = [=](Level& level) -> Result {
    const auto [locked, door] = AddLockedRoom(level);
    const bool is_unique = level.builder.DrawBool();
    level.Connect(is_unique ? std::optional(door.color()) : std::nullopt);
    FurnishOutside(level, layout, locked, 3);
    if (!level.IsAllWithinReach()) return kRejected;
    return Open(Like(door));
  };
  return {layout, generate};
}

Rules PickupAbove(Spec& spec) {
  const auto generate = [](Level& level) {
    const Cell object = level.AddObject(kMiddleRoom + kAhead[kNorth],
                                        level.builder.DrawObject());
    level.AddDoor(kMiddleRoom, kNorth, level.builder.DrawColor(), kClosed);
    level.PlaceAgent(kMiddleRoom);
    level.Connect();
    return PickUp(Like(object));
  };
  return {
      .layout = MazeOptions(spec, {.room_size = 6}, {.rows = 2, .columns = 2}),
      .generate = generate,
      .steps_per_cell = 8};
}

Rules FindObj(Spec& spec, int room_size) {
  const Layout layout =
      LayoutOptions(spec, {.room_size = room_size}, {.rows = 2, .columns = 2});
  // In any other maze BabyAI draws rooms that do not exist.
  if (layout.rows != layout.columns) {
    throw std::invalid_argument("num_rows and num_cols must be equal");
  }
  const auto generate = [](Level& level) {
    const Point room = level.DrawRoom();
    const Cell object = level.AddObject(room, level.builder.DrawObject());
    level.PlaceAgent(kMiddleRoom);
    level.Connect();
    return PickUp({object.type()});
  };
  return {.layout = layout, .generate = generate, .steps_per_cell = 20};
}

Rules KeyCorridor(Spec& spec, Layout usual) {
  const Layout layout = LayoutOptions(spec, usual, {.columns = 3});
  const Type type = TypeOption(spec, "obj_type", kBall, {kKey, kBall, kBox});
  const auto generate = [=](Level& level) {
    Builder& builder = level.builder;
    for (int row = 1; row < layout.rows; ++row)
      level.OpenWall({1, row}, kNorth);
    const Point locked{2, builder.Draw(0, layout.rows)};
    const Color color = builder.DrawColor();
    level.AddDoor(locked, kWest, color, kLocked);
    level.AddObject(locked, {type, builder.DrawColor()});
    level.AddObject({0, builder.Draw(0, layout.rows)}, {kKey, color});
    level.PlaceAgent({1, layout.rows / 2});
    level.Connect();
    return PickUp({type});
  };
  return {.layout = layout, .generate = generate, .steps_per_cell = 30};
}

[[maybe_unused]] const bool kRegistered = [] {
  Add("GoTo-v0", GoToInMaze, {});
  Add("GoToOpen-v0", GoToInMaze, {.doors_open = true});
  Add("GoToObjMaze-v0", GoToInMaze, {.count = 1});
  Add("GoToObjMazeOpen-v0", GoToInMaze, {.count = 1, .doors_open = true});
  Add("GoToObjMazeS4R2-v0", GoToInMaze,
      {.layout = {.room_size = 4, .rows = 2, .columns = 2}, .count = 1});
  for (int size : {4, 5, 6, 7}) {
    Add("GoToObjMazeS" + std::to_string(size) + "-v0", GoToInMaze,
        {.layout = {.room_size = size}, .count = 1});
  }
  Add("Open-v0", OpenInMaze);
  Add("Pickup-v0", PickUpInMaze, /*is_blocked=*/false);
  Add("UnblockPickup-v0", PickUpInMaze, /*is_blocked=*/true);
  Add("GoToImpUnlock-v1", GoToImpUnlock);
  Add("Unlock-v1", Unlock);
  Add("PickupAbove-v0", PickupAbove);
  for (int size : {5, 6, 7}) {
    Add("FindObjS" + std::to_string(size) + "-v0", FindObj, size);
  }
  Add("KeyCorridor-v0", KeyCorridor, {.room_size = 6});
  Add("KeyCorridorS3R1-v0", KeyCorridor, {.room_size = 3, .rows = 1});
  Add("KeyCorridorS3R2-v0", KeyCorridor, {.room_size = 3, .rows = 2});
  for (int size : {3, 4, 5, 6}) {
    Add("KeyCorridorS" + std::to_string(size) + "R3-v0", KeyCorridor,
        {.room_size = size});
  }
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid::babyai
