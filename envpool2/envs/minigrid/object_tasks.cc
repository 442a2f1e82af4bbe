// Tasks whose mission names one of several objects in a room.
#include <algorithm>
#include <vector>

#include "envpool2/envs/minigrid/rules.h"

namespace ep2::minigrid {
namespace {

// Declares the size of a square room in which everything can be seen.
int OpenRoom(Spec& spec, Shape& shape, int size, int least, int num_marks) {
  size = SizeOption(spec, "size", size, least);
  shape = {.width = size,
           .height = size,
           .max_steps = 5 * size * size,
           .see_through_walls = true,
           .num_marks = num_marks};
  return size;
}

// One cell is left for the agent.
int CountOption(Spec& spec, int count, int size, int least, int most) {
  const int room = (size - 2) * (size - 2) - 1;
  return spec.IntOption("numObjs", count, least, std::min(most, room));
}

// Walls, objects that all look different, and the agent. Returns their places.
std::vector<Point> FurnishRoom(Builder& level, size_t count, bool spaced) {
  level.grid.Enclose(level.grid.whole());
  std::vector<Point> places;
  const auto no_place = [&](auto test) {
    return std::none_of(places.begin(), places.end(), test);
  };
  while (places.size() < count) {
    const Cell object = level.DrawObject();
    if (no_place([&](Point at) { return level.grid[at].LooksLike(object); })) {
      places.push_back(level.Place(object, level.grid.whole(), [&](Point here) {
        return !spaced || no_place([&](Point at) { return Touch(at, here); });
      }));
    }
  }
  level.PlaceAgent();
  return places;
}

class Fetch : public Rules {
 public:
  struct Defaults {
    int size;
    int count;
  };

  Fetch(Spec& spec, Defaults defaults) {
    const int size = OpenRoom(spec, shape, defaults.size, 4, 0);
    count_ = CountOption(spec, defaults.count, size, 1, INT32_MAX);
  }

  void Generate(Builder& level) const override {
    Grid& grid = level.grid;
    grid.Enclose(grid.whole());
    std::vector<Point> places(count_);
    for (Point& at : places) at = level.Place(level.DrawObject(kBall));
    level.PlaceAgent();
    const Cell wanted = grid[places[level.Draw(0, count_)]];
    for (Point at : places) {
      if (grid[at].LooksLike(wanted)) grid.Set(at, wanted.AsTarget());
    }
    constexpr std::string_view kVerbs[] = {"get", "go get", "fetch", "go fetch",
                                           "you must fetch"};
    level.SetMission({kVerbs[level.Draw(0, 5)], "a", NameOf(wanted.color()),
                      NameOf(wanted.type())});
  }

  Verdict Step(World& world, int action) const override {
    const Verdict verdict = world.Act(action);
    if (world.carried.is_empty()) return verdict;
    return world.carried.is_target() ? kSuccess : kFailure;
  }

 private:
  int count_;
};

// The agent must stand beside the mark, and say that it is done.
class GoTo : public Rules {
 public:
  Verdict Step(World& world, int action) const override {
    const Verdict verdict = world.Act(action);
    if (action != kToggle && action != kDone) return verdict;
    const bool is_beside = StepsBetween(world.agent, world.marks[0]) == 1;
    return action == kDone && is_beside ? kSuccess : kFailure;
  }

 protected:
  static void ChooseTarget(Builder& level, const Point* places, int count) {
    const Point at = level.world.marks[0] = places[level.Draw(0, count)];
    level.SetMission({"go to the", NameOf(level.grid[at].color()),
                      NameOf(level.grid[at].type())});
  }
};

class GoToObject : public GoTo {
 public:
  struct Defaults {
    int size;
  };

  GoToObject(Spec& spec, Defaults defaults) {
    const int size = OpenRoom(spec, shape, defaults.size, 4, 1);
    count_ = CountOption(spec, 2, size, 1, kNumDistinctObjects);
  }

  void Generate(Builder& level) const override {
    ChooseTarget(level, FurnishRoom(level, count_, false).data(), count_);
  }

 private:
  int count_;
};

class GoToDoor : public GoTo {
 public:
  struct Defaults {
    int size;
  };

  GoToDoor(Spec& spec, Defaults defaults) {
    const int size = OpenRoom(spec, shape, defaults.size, 5, 1);
    shape.max_steps = 4 * size * size;
  }

  void Generate(Builder& level) const override {
    const int width = level.Draw(5, shape.width + 1);
    const int height = level.Draw(5, shape.height + 1);
    const Area room = {{0, 0}, width, height};
    level.grid.Enclose(room);
    const Point doors[] = {{level.Draw(2, width - 2), 0},
                           {level.Draw(2, width - 2), height - 1},
                           {0, level.Draw(2, height - 2)},
                           {width - 1, level.Draw(2, height - 2)}};
    bool is_used[kNumColors] = {};
    for (Point door : doors) {
      Color color = level.DrawColor();
      while (is_used[color]) color = level.DrawColor();
      is_used[color] = true;
      level.grid.Set(door, {kDoor, color, kClosed});
    }
    level.PlaceAgent(room);
    ChooseTarget(level, doors, 4);
  }
};

// The target must be dropped near the mark.
class PutNear : public Rules {
 public:
  struct Defaults {
    int size;
    int count;
  };

  PutNear(Spec& spec, Defaults defaults) {
    const int size = OpenRoom(spec, shape, defaults.size, 5, 1);
    shape.max_steps = 5 * size;
    count_ = CountOption(spec, defaults.count, size, 2, kNumDistinctObjects);
  }

  void Generate(Builder& level) const override {
    const std::vector<Point> places = FurnishRoom(level, count_, true);
    const Point from = places[level.Draw(0, count_)];
    Point to = from;
    while (to == from) to = places[level.Draw(0, count_)];
    const Cell moved = level.grid[from], fixed = level.grid[to];
    level.grid.Set(from, moved.AsTarget());
    level.world.marks[0] = to;
    level.SetMission({"put the", NameOf(moved.color()), NameOf(moved.type()),
                      "near the", NameOf(fixed.color()), NameOf(fixed.type())});
  }

  Verdict Step(World& world, int action) const override {
    const bool was_carrying = !world.carried.is_empty();
    const Verdict verdict = world.Act(action);
    const bool is_carrying = !world.carried.is_empty();
    if (action == kPickUp && is_carrying && !world.carried.is_target()) {
      return kFailure;
    }
    if (action != kDrop || !was_carrying) return verdict;
    const bool is_near = Touch(world.front(), world.marks[0]);
    return !is_carrying && is_near ? kSuccess : kFailure;
  }

 private:
  int count_;
};

[[maybe_unused]] const bool kRegistered = [] {
  Add<Fetch>("Fetch-5x5-N2-v0", {.size = 5, .count = 2});
  Add<Fetch>("Fetch-6x6-N2-v0", {.size = 6, .count = 2});
  Add<Fetch>("Fetch-8x8-N3-v0", {.size = 8, .count = 3});
  Add<GoToObject>("GoToObject-6x6-N2-v0", {.size = 6});
  Add<GoToObject>("GoToObject-8x8-N2-v0", {.size = 8});
  Add<GoToDoor>("GoToDoor-5x5-v0", {.size = 5});
  Add<GoToDoor>("GoToDoor-6x6-v0", {.size = 6});
  Add<GoToDoor>("GoToDoor-8x8-v0", {.size = 8});
  Add<PutNear>("PutNear-6x6-N2-v0", {.size = 6, .count = 2});
  Add<PutNear>("PutNear-8x8-N3-v0", {.size = 8, .count = 3});
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid
