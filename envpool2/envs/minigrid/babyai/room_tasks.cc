// Tasks that play in one room, or in two without a wall between them.
#include <string>
#include <utility>

#include "envpool2/envs/minigrid/babyai/rules.h"

namespace ep2::minigrid::babyai {
namespace {

constexpr Cell kRedBall{kBall, kRed};

Result IfAllWithinReach(const Level& level, Clause clause) {
  return level.IsAllWithinReach() ? Result(clause) : kRejected;
}

struct RedBallDefaults {
  int count = 7;
  bool others_are_grey = false;
};

Rules GoToRedBall(Spec& spec, RedBallDefaults defaults) {
  const Layout layout = OneRoom(spec, 8);
  const int count = DistractorsOption(spec, defaults.count);
  const auto generate = [=](Level& level) {
    level.PlaceAgent(kFirstRoom);
    const Point ball = level.Place(kFirstRoom, kRedBall);
    level.AddDistractors({.count = count});
    if (defaults.others_are_grey) {
      level.grid.whole().ForEachPoint([&](Point at) {
        if (!level.grid[at].is_portable() || at == ball) return;
        level.grid.Set(at, {level.grid[at].type(), kGrey});
      });
    }
    return IfAllWithinReach(level, GoTo(Like(kRedBall)));
  };
  return {layout, generate};
}

Rules GoToRedBlueBall(Spec& spec) {
  const Layout layout = OneRoom(spec, 8);
  const int count = DistractorsOption(spec, 7);
  const auto generate = [=](Level& level) -> Result {
    constexpr Cell kBalls[] = {kRedBall, {kBall, kBlue}};
    level.PlaceAgent(kFirstRoom);
    for (Cell other : level.AddDistractors({.count = count})) {
      if (other.LooksLike(kBalls[0]) || other.LooksLike(kBalls[1])) {
        return kRejected;
      }
    }
    const Cell ball = level.builder.DrawFrom(kBalls);
    level.AddObject(kFirstRoom, ball);
    return IfAllWithinReach(level, GoTo(Like(ball)));
  };
  return {layout, generate};
}

Rules GoToObj(Spec& spec, int room_size) {
  const auto generate = [](Level& level) {
    level.PlaceAgent(kFirstRoom);
    return GoTo(Like(level.AddDistractors({.count = 1})[0]));
  };
  return {OneRoom(spec, room_size), generate};
}

Rules GoToLocal(Spec& spec, RoomAndCount defaults) {
  const Layout layout = OneRoom(spec, defaults.room_size);
  const int count = DistractorsOption(spec, defaults.count, 1);
  const auto generate = [=](Level& level) -> Result {
    level.PlaceAgent(kFirstRoom);
    const std::vector<Cell> objects = level.AddDistractors({.count = count});
    if (!level.IsAllWithinReach()) return kRejected;
    return GoTo(Like(level.builder.DrawFrom(objects)));
  };
  return {layout, generate};
}

Rules PickUpBall(Spec& spec, int room_size) {
  const auto generate = [](Level& level) {
    level.AddObject(kFirstRoom, {kBall, level.builder.DrawColor()});
    level.PlaceAgent(kFirstRoom);
    return PickUp({kBall});
  };
  return {OneRoom(spec, room_size), generate};
}

Rules PickupDist(Spec& spec, bool debug) {
  const bool is_strict = spec.BoolOption("debug", debug);
  const auto generate = [=](Level& level) {
    const std::vector<Cell> objects =
        level.AddDistractors({.count = 5, .are_distinct = true});
    level.PlaceAgent(kFirstRoom);
    const Cell object = level.builder.DrawFrom(objects);
    const Description ways[] = {
        {.type = object.type()}, {.color = object.color()}, Like(object)};
    return PickUp(level.builder.DrawFrom(ways), is_strict);
  };
  return {{.room_size = 7, .rows = 1, .columns = 1}, generate};
}

Rules PutNextLocal(Spec& spec, RoomAndCount defaults) {
  const Layout layout = OneRoom(spec, defaults.room_size);
  const int count =
      spec.IntOption("num_objs", defaults.count, 2, kNumDistinctObjects);
  const auto generate = [=](Level& level) -> Result {
    level.PlaceAgent(kFirstRoom);
    std::vector<Cell> objects =
        level.AddDistractors({.count = count, .are_distinct = true});
    if (!level.IsAllWithinReach()) return kRejected;
    objects = level.builder.DrawSome(std::move(objects), 2);
    return PutNext(Like(objects[0]), Like(objects[1]));
  };
  return {layout, generate};
}

// Two rooms side by side, each with so many objects.
class Hall {
 public:
  struct Objects {
    std::vector<Cell> left, right;
  };

  Hall(Spec& spec, RoomAndCount defaults, int least_objects)
      : layout(SizeOptions(
            spec, {.room_size = defaults.room_size, .rows = 1, .columns = 2})),
        count_(spec.IntOption("objs_per_room", defaults.count, least_objects,
                              kNumDistinctObjects / 2)) {}

  Objects Furnish(Level& level) const {
    const auto fill = [&](Point room) {
      return level.AddDistractors(
          {.count = count_, .room = room, .are_distinct = true});
    };
    level.PlaceAgent(kFirstRoom);
    Objects objects{fill(kFirstRoom), fill(kSecondRoom)};
    level.OpenWall(kSecondRoom, kWest);
    return objects;
  }

  Layout layout;

 private:
  int count_;
};

struct PutAcrossDefaults {
  int room_size, count;
  bool starts_carrying = false;
};

Rules PutAcross(Spec& spec, PutAcrossDefaults defaults) {
  const Hall hall(spec, {defaults.room_size, defaults.count}, 1);
  const auto generate = [=](Level& level) {
    const auto [left, right] = hall.Furnish(level);
    Cell moved = level.builder.DrawFrom(left);
    Cell fixed = level.builder.DrawFrom(right);
    if (level.builder.DrawBool()) std::swap(moved, fixed);
    return PutNext(Like(moved), Like(fixed));
  };
  return {.layout = hall.layout,
          .generate = generate,
          .steps_per_cell = 8,
          .starts_carrying =
              spec.BoolOption("start_carrying", defaults.starts_carrying)};
}

Rules MoveTwoAcross(Spec& spec, RoomAndCount defaults) {
  const Hall hall(spec, defaults, 2);
  const auto generate = [=](Level& level) {
    auto [left, right] = hall.Furnish(level);
    left = level.builder.DrawSome(left, 2);
    right = level.builder.DrawSome(right, 2);
    return Then(PutNext(Like(left[0]), Like(right[0])),
                PutNext(Like(right[1]), Like(left[1])));
  };
  return {.layout = hall.layout, .generate = generate, .steps_per_cell = 16};
}

// As in "S5N2".
std::string Suffix(RoomAndCount each) {
  return "S" + std::to_string(each.room_size) + "N" +
         std::to_string(each.count);
}

using Sizes = std::initializer_list<RoomAndCount>;

[[maybe_unused]] const bool kRegistered = [] {
  Add("GoToRedBall-v0", GoToRedBall, {});
  Add("GoToRedBallGrey-v0", GoToRedBall, {.others_are_grey = true});
  Add("GoToRedBallNoDists-v0", GoToRedBall, {.count = 0});
  Add("GoToRedBlueBall-v0", GoToRedBlueBall);
  Add("GoToObj-v0", GoToObj, /*room_size=*/8);
  Add("GoToObjS4-v0", GoToObj, /*room_size=*/4);
  Add("GoToObjS6-v1", GoToObj, /*room_size=*/6);
  Add("GoToLocal-v0", GoToLocal, {.room_size = 8, .count = 8});
  for (RoomAndCount each :
       Sizes{{5, 2}, {6, 2}, {6, 3}, {6, 4}, {7, 4}, {7, 5}}) {
    Add("GoToLocal" + Suffix(each) + "-v0", GoToLocal, each);
  }
  for (RoomAndCount each{8, 2}; each.count <= 7; ++each.count) {
    Add("GoToLocal" + Suffix(each) + "-v0", GoToLocal, each);
  }
  for (int room_size : {8, 12, 16, 20}) {
    Add("OneRoomS" + std::to_string(room_size) + "-v0", PickUpBall, room_size);
  }
  Add("PickupDist-v0", PickupDist, /*debug=*/false);
  Add("PickupDistDebug-v0", PickupDist, /*debug=*/true);
  Add("PutNextLocal-v0", PutNextLocal, {.room_size = 8, .count = 8});
  for (RoomAndCount each : Sizes{{5, 3}, {6, 4}}) {
    Add("PutNextLocal" + Suffix(each) + "-v0", PutNextLocal, each);
  }
  for (RoomAndCount each : Sizes{{4, 1}, {5, 1}, {5, 2}, {6, 3}, {7, 4}}) {
    const std::string name = "PutNext" + Suffix(each);
    PutAcrossDefaults defaults{each.room_size, each.count};
    Add(name + "-v0", PutAcross, defaults);
    defaults.starts_carrying = true;
    if (each.count > 1) Add(name + "Carrying-v1", PutAcross, defaults);
  }
  for (RoomAndCount each : Sizes{{5, 2}, {8, 9}}) {
    Add("MoveTwoAcross" + Suffix(each) + "-v0", MoveTwoAcross, each);
  }
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid::babyai
