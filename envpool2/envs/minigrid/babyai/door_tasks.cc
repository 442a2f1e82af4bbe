// Tasks about the doors of the agent's room, and what is just behind them.
#include "envpool2/envs/minigrid/babyai/rules.h"

namespace ep2::minigrid::babyai {
namespace {

// The middle room has neighbours on two sides, or on all.
constexpr Least kTwoNeighbours = {.rows = 2, .columns = 2};
constexpr Least kFourNeighbours = {.rows = 3, .columns = 3};
constexpr Layout kTwoRooms = {.room_size = 6, .rows = 1, .columns = 2};

// Appends the doors to `objects`.
std::vector<Cell> AddFourDoors(Level& level, std::vector<Cell> objects = {},
                               std::optional<DoorState> state = {}) {
  for (int i = 0; i < 4; ++i) {
    objects.push_back(level.AddRandomDoor(kMiddleRoom, state));
  }
  return objects;
}

Rules GoToDoor(Spec& spec) {
  const auto generate = [](Level& level) {
    const std::vector<Cell> doors = AddFourDoors(level);
    level.PlaceAgent(kMiddleRoom);
    return GoTo(Like(level.builder.DrawFrom(doors)));
  };
  return {MazeOptions(spec, {.room_size = 7}, kFourNeighbours), generate};
}

Rules GoToObjDoor(Spec& spec) {
  const auto generate = [](Level& level) -> Result {
    level.PlaceAgent(kMiddleRoom);
    const std::vector<Cell> objects = AddFourDoors(
        level, level.AddDistractors({.count = 8, .room = kMiddleRoom}));
    if (!level.IsAllWithinReach()) return kRejected;
    return GoTo(Like(level.builder.DrawFrom(objects)));
  };
  return {MazeOptions(spec, {}, kFourNeighbours), generate};
}

Rules ActionObjDoor(Spec& spec) {
  const auto generate = [](Level& level) {
    std::vector<Cell> objects = level.AddDistractors(
        {.count = 5, .room = kMiddleRoom, .are_distinct = true});
    objects = AddFourDoors(level, objects, kClosed);
    level.PlaceAgent(kMiddleRoom);
    const Description object = Like(level.builder.DrawFrom(objects));
    if (level.builder.DrawBool()) return GoTo(object);
    return object.type == kDoor ? Open(object) : PickUp(object);
  };
  return {MazeOptions(spec, {.room_size = 7}, kFourNeighbours), generate};
}

Rules OpenRedDoor(Spec&) {
  const auto generate = [](Level& level) {
    level.AddDoor(kFirstRoom, kEast, kRed, kClosed);
    level.PlaceAgent(kFirstRoom);
    return Open({kDoor, kRed});
  };
  return {{.room_size = 5, .rows = 1, .columns = 2}, generate};
}

enum Selection { kByColor, kBySide };

struct OpenDoorDefaults {
  std::optional<int> selection = {};
  bool debug = false;
};

Rules OpenDoor(Spec& spec, OpenDoorDefaults defaults) {
  const Layout layout = LayoutOptions(spec, {}, kFourNeighbours);
  const bool is_strict = spec.BoolOption("debug", defaults.debug);
  const std::optional<int> selection =
      NameOrNoneOption(spec, "select_by", defaults.selection, {"color", "loc"});
  const auto generate = [=](Level& level) {
    const Palette colors = level.builder.DrawSome(kPalette, 4);
    for (int side = 0; side < 4; ++side) {
      level.AddDoor(kMiddleRoom, side, colors[side], kClosed);
    }
    Description door{kDoor};
    if ((selection ? *selection : level.builder.Draw(0, 2)) == kByColor) {
      door.color = colors[0];
    } else {
      door.side = static_cast<Side>(level.builder.Draw(0, kAnywhere));
    }
    level.PlaceAgent(kMiddleRoom);
    return Open(door, is_strict);
  };
  return {layout, generate};
}

std::optional<Color> ColorOption(Spec& spec, const char* name,
                                 std::optional<Color> usual) {
  Names names;
  for (int i = 0; i < kNumColors; ++i) {
    names.push_back(NameOf(static_cast<Color>(i)));
  }
  const std::optional<int> index = NameOrNoneOption(spec, name, usual, names);
  if (!index) return std::nullopt;
  return static_cast<Color>(*index);
}

struct TwoDoorsDefaults {
  std::optional<Color> first = {}, second = {};
  bool strict = false;
};

Rules OpenTwoDoors(Spec& spec, TwoDoorsDefaults defaults) {
  const Layout layout =
      MazeOptions(spec, {.room_size = 6}, {.rows = 2, .columns = 3});
  const auto first = ColorOption(spec, "first_color", defaults.first);
  const auto second = ColorOption(spec, "second_color", defaults.second);
  const bool is_strict = spec.BoolOption("strict", defaults.strict);
  const auto generate = [=](Level& level) {
    const Palette drawn = level.builder.DrawSome(kPalette, 2);
    const Color west = first.value_or(drawn[0]);
    const Color east = second.value_or(drawn[1]);
    level.AddDoor(kMiddleRoom, kWest, west, kClosed);
    level.AddDoor(kMiddleRoom, kEast, east, kClosed);
    level.PlaceAgent(kMiddleRoom);
    return Then(Open({kDoor, west}, is_strict), Open({kDoor, east}));
  };
  return {.layout = layout, .generate = generate, .steps_per_cell = 20};
}

struct OrderDefaults {
  int count;
  bool debug = false;
};

Rules OpenDoorsOrder(Spec& spec, OrderDefaults defaults) {
  const Layout layout = MazeOptions(spec, {.room_size = 6}, kTwoNeighbours);
  const int count = spec.IntOption("num_doors", defaults.count, 2, 4);
  const bool is_strict = spec.BoolOption("debug", defaults.debug);
  const auto generate = [=](Level& level) {
    const Palette drawn = level.builder.DrawSome(kPalette, count);
    std::vector<Clause> doors;
    for (int i = 0; i < count; ++i) {
      level.AddDoor(kMiddleRoom, level.DrawFreeSide(kMiddleRoom), drawn[i],
                    kClosed);
      doors.push_back(Open({kDoor, drawn[i]}, is_strict));
    }
    level.PlaceAgent(kMiddleRoom);
    doors = level.builder.DrawSome(doors, 2);
    const Instruction ways[] = {doors[0], Then(doors[0], doors[1]),
                                After(doors[0], doors[1])};
    return level.builder.DrawFrom(ways);
  };
  return {.layout = layout, .generate = generate, .steps_per_cell = 20};
}

Rules UnlockLocal(Spec& spec, bool distractors) {
  const Layout layout = LayoutOptions(spec, {}, kTwoNeighbours);
  const int count = spec.BoolOption("distractors", distractors) ? 3 : 0;
  const auto generate = [=](Level& level) {
    const Cell door = level.AddRandomDoor(kMiddleRoom, kLocked);
    level.AddObject(kMiddleRoom, {kKey, door.color()});
    level.AddDistractors(
        {.count = count, .room = kMiddleRoom, .are_distinct = true});
    level.PlaceAgent(kMiddleRoom);
    return Open({kDoor});
  };
  return {layout, generate};
}

Rules KeyInBox(Spec& spec) {
  const auto generate = [](Level& level) {
    const Cell door = level.AddRandomDoor(kMiddleRoom, kLocked);
    const Cell box(kBox, level.builder.DrawColor());
    level.AddObject(kMiddleRoom, box.Holding(door.color()));
    level.PlaceAgent(kMiddleRoom);
    return Open({kDoor});
  };
  return {LayoutOptions(spec, {}, kTwoNeighbours), generate};
}

Rules UnlockPickup(Spec& spec, bool distractors) {
  const int count = spec.BoolOption("distractors", distractors) ? 4 : 0;
  const auto generate = [=](Level& level) {
    const Cell box =
        level.AddObject(kSecondRoom, {kBox, level.builder.DrawColor()});
    const Color color = level.builder.DrawColor();
    level.AddDoor(kFirstRoom, kEast, color, kLocked);
    level.AddObject(kFirstRoom, {kKey, color});
    level.AddDistractors({.count = count, .are_distinct = true});
    level.PlaceAgent(kFirstRoom);
    return PickUp(Like(box));
  };
  return {kTwoRooms, generate};
}

Rules BlockedUnlockPickup(Spec&) {
  const auto generate = [](Level& level) {
    level.AddObject(kSecondRoom, {kBox, level.builder.DrawColor()});
    const Color color = level.builder.DrawColor();
    const Point door = level.AddDoor(kFirstRoom, kEast, color, kLocked);
    level.grid.Set(door + kAhead[kWest], {kBall, level.builder.DrawColor()});
    level.AddObject(kFirstRoom, {kKey, color});
    level.PlaceAgent(kFirstRoom);
    return PickUp({kBox});
  };
  return {.layout = kTwoRooms, .generate = generate, .steps_per_cell = 16};
}

Rules UnlockToUnlock(Spec&) {
  const auto generate = [](Level& level) {
    constexpr Point kThirdRoom = {2, 0};
    const Palette colors = level.builder.DrawSome(kPalette, 2);
    level.AddDoor(kFirstRoom, kEast, colors[0], kLocked);
    level.AddObject(kThirdRoom, {kKey, colors[0]});
    level.AddDoor(kSecondRoom, kEast, colors[1], kLocked);
    level.AddObject(kSecondRoom, {kKey, colors[1]});
    level.AddObject(kFirstRoom, {kBall, level.builder.DrawColor()});
    level.PlaceAgent(kSecondRoom);
    return PickUp({kBall});
  };
  return {.layout = {.room_size = 6, .rows = 1, .columns = 3},
          .generate = generate,
          .steps_per_cell = 30};
}

[[maybe_unused]] const bool kRegistered = [] {
  Add("GoToDoor-v0", GoToDoor);
  Add("GoToObjDoor-v0", GoToObjDoor);
  Add("ActionObjDoor-v0", ActionObjDoor);
  Add("OpenRedDoor-v0", OpenRedDoor);
  Add("OpenDoor-v0", OpenDoor, {});
  Add("OpenDoorDebug-v0", OpenDoor, {.debug = true});
  Add("OpenDoorColor-v0", OpenDoor, {.selection = kByColor});
  Add("OpenDoorLoc-v0", OpenDoor, {.selection = kBySide});
  Add("OpenTwoDoors-v0", OpenTwoDoors, {});
  Add("OpenRedBlueDoors-v0", OpenTwoDoors, {.first = kRed, .second = kBlue});
  Add("OpenRedBlueDoorsDebug-v0", OpenTwoDoors,
      {.first = kRed, .second = kBlue, .strict = true});
  for (int count : {2, 4}) {
    const std::string name = "OpenDoorsOrderN" + std::to_string(count);
    Add(name + "-v0", OpenDoorsOrder, {.count = count});
    Add(name + "Debug-v1", OpenDoorsOrder, {.count = count, .debug = true});
  }
  Add("UnlockLocal-v0", UnlockLocal, /*distractors=*/false);
  Add("UnlockLocalDist-v0", UnlockLocal, /*distractors=*/true);
  Add("KeyInBox-v0", KeyInBox);
  Add("UnlockPickup-v0", UnlockPickup, /*distractors=*/false);
  Add("UnlockPickupDist-v0", UnlockPickup, /*distractors=*/true);
  Add("BlockedUnlockPickup-v0", BlockedUnlockPickup);
  Add("UnlockToUnlock-v0", UnlockToUnlock);
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid::babyai
