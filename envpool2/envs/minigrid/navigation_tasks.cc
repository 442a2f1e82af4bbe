// Tasks that ask only to walk somewhere.
#include <algorithm>
#include <vector>

#include "envpool2/envs/minigrid/rules.h"

namespace ep2::minigrid {
namespace {

constexpr Point kTopLeft = {1, 1};
constexpr std::string_view kGetToGoal = "get to the green goal square";

Area Interior(const Shape& shape) {
  return {kTopLeft, shape.width - 2, shape.height - 2};
}

void EncloseWithGoal(Grid& grid) {
  grid.Enclose(grid.whole());
  grid.Set({grid.width() - 2, grid.height() - 2}, kGoalCell);
}

// The options agent_start_pos and agent_start_dir.
class AgentStart {
 public:
  AgentStart() = default;
  AgentStart(Spec& spec, const Shape& shape, bool random)
      : place_(PointOption(spec, "agent_start_pos",
                           random ? std::nullopt : std::optional(kTopLeft),
                           Interior(shape))),
        direction_(spec.IntOption("agent_start_dir", kEast, kEast, kNorth)) {}

  void Apply(Builder& level) const {
    if (!place_) return level.PlaceAgent();
    level.world.agent = *place_;
    level.world.direction = direction_;
  }

 private:
  std::optional<Point> place_;
  int direction_ = kEast;
};

class Empty : public Rules {
 public:
  struct Defaults {
    int size;
    bool random_start;
  };

  Empty(Spec& spec, Defaults defaults) {
    const int size = SizeOption(spec, "size", defaults.size, 3);
    shape = {.width = size,
             .height = size,
             .max_steps = 4 * size * size,
             .see_through_walls = true};
    start_ = {spec, shape, defaults.random_start};
  }

  void Generate(Builder& level) const override {
    EncloseWithGoal(level.grid);
    start_.Apply(level);
    level.SetMission({kGetToGoal});
  }

 private:
  AgentStart start_;
};

// The marks are the obstacles.
class DynamicObstacles : public Empty {
 public:
  struct Defaults {
    int size;
    int count;
    bool random_start;
  };

  DynamicObstacles(Spec& spec, Defaults defaults)
      : Empty(spec,
              {.size = defaults.size, .random_start = defaults.random_start}) {
    const int count =
        spec.IntOption("n_obstacles", defaults.count, 0, INT32_MAX);
    const int half = shape.width / 2;
    shape.num_marks = count <= half + 1 ? count : half;
    shape.num_actions = kForward + 1;
  }

  void Generate(Builder& level) const override {
    Empty::Generate(level);
    for (Point& obstacle : level.world.marks) obstacle = level.Place(kObstacle);
  }

  Verdict Step(World& world, int action) const override {
    const Type ahead = world.grid[world.front()].type();
    Builder level(world);
    for (Point& obstacle : world.marks) {
      const Area around = {obstacle - Point{1, 1}, 3, 3};
      if (const auto next = level.FindFree(around, 101, Builder::Anywhere)) {
        world.grid.Set(*next, kObstacle);
        world.grid.Set(obstacle, {});
        obstacle = *next;
      }
    }
    const Verdict verdict = world.Act(action);
    const bool was_blocked = ahead != kEmpty && ahead != kGoal;
    return action == kForward && was_blocked ? kCrash : verdict;
  }

 private:
  static constexpr Cell kObstacle{kBall, kBlue};
};

class DistShift : public Rules {
 public:
  struct Defaults {
    int second_row;
  };

  DistShift(Spec& spec, Defaults defaults) {
    const int width = SizeOption(spec, "width", 9, 3);
    const int height = SizeOption(spec, "height", 7, 3);
    shape = {.width = width,
             .height = height,
             .max_steps = 4 * width * height,
             .see_through_walls = true};
    start_ = {spec, shape, false};
    second_row_ =
        spec.IntOption("strip2_row", defaults.second_row, 0, height - 1);
  }

  void Generate(Builder& level) const override {
    level.grid.Enclose(level.grid.whole());
    level.grid.Set({shape.width - 2, 1}, kGoalCell);
    for (int row : {1, second_row_}) {
      level.grid.Line({3, row}, kEast, shape.width - 6, kLavaCell);
    }
    start_.Apply(level);
    level.SetMission({kGetToGoal});
  }

 private:
  AgentStart start_;
  int second_row_;
};

// From corner to corner, through gaps in lines of lava or wall.
class Barriers : public Rules {
 protected:
  Barriers(Spec& spec, int size, Type obstacle) {
    shape = {.width = size, .height = size, .max_steps = 4 * size * size};
    obstacle = TypeOption(spec, "obstacle_type", obstacle, {kLava, kWall});
    obstacle_ = obstacle == kLava ? kLavaCell : kWallCell;
  }

  void Begin(Builder& level) const {
    EncloseWithGoal(level.grid);
    level.world.agent = kTopLeft;
    level.world.direction = kEast;
    level.SetMission({obstacle_.type() == kLava ? "avoid the lava and"
                                                : "find the opening and",
                      kGetToGoal});
  }

  void AddBarrier(Builder& level, Point from, int direction) const {
    level.grid.Line(from, direction, shape.width - 2, obstacle_);
  }

 private:
  Cell obstacle_;
};

class LavaGap : public Barriers {
 public:
  struct Defaults {
    int size;
  };

  LavaGap(Spec& spec, Defaults defaults)
      : Barriers(spec, SizeOption(spec, "size", defaults.size, 5), kLava) {}

  void Generate(Builder& level) const override {
    Begin(level);
    const int size = shape.width;
    const Point gap{level.Draw(2, size - 2), level.Draw(1, size - 1)};
    AddBarrier(level, {gap.x, 1}, kSouth);
    level.grid.Set(gap, {});
  }
};

class Crossing : public Barriers {
 public:
  struct Defaults {
    int size;
    int count;
    Type obstacle;
  };

  Crossing(Spec& spec, Defaults defaults)
      : Barriers(spec, OddSizeOption(spec, "size", defaults.size, 3),
                 defaults.obstacle),
        count_(spec.IntOption("num_crossings", defaults.count, 0, INT32_MAX)) {}

  void Generate(Builder& level) const override {
    Begin(level);
    // A river is the way to cross it, kEast or kSouth, and where it lies.
    std::vector<std::pair<int, int>> rivers;
    for (int way : {kEast, kSouth}) {
      for (int at = 2; at < shape.width - 2; at += 2)
        rivers.push_back({way, at});
    }
    level.world.generator.Shuffle(rivers);
    rivers.resize(std::min(rivers.size(), count_));
    std::sort(rivers.begin(), rivers.end());

    std::vector<int> path, limits[2] = {{0}, {0}};
    for (const auto& [way, at] : rivers) {
      const int along = 1 - way;
      AddBarrier(level, kAhead[way] * at + kAhead[along], along);
      limits[way].push_back(at);
      path.push_back(way);
    }
    for (auto& each : limits) each.push_back(shape.width - 1);
    level.world.generator.Shuffle(path);
    int crossed[2] = {0, 0};
    for (int way : path) {
      const int along = 1 - way;
      const int* banks = &limits[along][crossed[along]];
      const int gap = level.Draw(banks[0] + 1, banks[1]);
      level.grid.Set(
          kAhead[way] * limits[way][++crossed[way]] + kAhead[along] * gap, {});
    }
  }

 private:
  size_t count_;
};

class FourRooms : public Rules {
 public:
  explicit FourRooms(Spec& spec) {
    shape = {.width = 2 * kRoom + 1, .height = 2 * kRoom + 1, .max_steps = 100};
    agent_ = PointOption(spec, "agent_pos", std::nullopt, Interior(shape));
    goal_ = PointOption(spec, "goal_pos", std::nullopt, Interior(shape));
  }

  void Generate(Builder& level) const override {
    Grid& grid = level.grid;
    grid.Enclose(grid.whole());
    grid.Line({kRoom, 0}, kSouth, shape.height);
    grid.Line({0, kRoom}, kEast, shape.width);
    grid.Set({kRoom, level.Draw(1, kRoom)}, {});
    grid.Set({level.Draw(1, kRoom), kRoom}, {});
    grid.Set({kRoom + level.Draw(1, kRoom), kRoom}, {});
    grid.Set({kRoom, kRoom + level.Draw(1, kRoom)}, {});
    if (agent_) {
      grid.Set(*agent_, {});
      level.world.agent = *agent_;
      level.world.direction = level.Draw(0, 4);
    } else {
      level.PlaceAgent();
    }
    grid.Set(goal_ ? *goal_ : level.Place(kGoalCell), kGoalCell);
    level.SetMission({"reach the goal"});
  }

 private:
  static constexpr int kRoom = 9;
  std::optional<Point> agent_, goal_;
};

// The marks are the cells before the matching object, and before the other.
class Memory : public Rules {
 public:
  struct Defaults {
    int size;
    bool random_length;
  };

  Memory(Spec& spec, Defaults defaults) {
    const int size = OddSizeOption(spec, "size", defaults.size, 7);
    random_length_ = spec.BoolOption("random_length", defaults.random_length);
    shape = {.width = size,
             .height = size,
             .max_steps = 5 * size * size,
             .num_marks = 2};
  }

  void Generate(Builder& level) const override {
    Grid& grid = level.grid;
    const int size = shape.width, middle = size / 2;
    const int end = random_length_ ? level.Draw(4, size - 2) : size - 3;
    grid.Enclose(grid.whole());
    for (int side : {-1, 1}) {
      grid.Line({1, middle + 2 * side}, kEast, 4);
      grid.Line({4, middle + side}, kEast, end - 3);
    }
    grid.Line({end, 0}, kSouth, size);
    grid.Line({end + 2, 0}, kSouth, size);
    grid.Set({end, middle}, {});
    level.world.agent = {level.Draw(1, end + 1), middle};
    level.world.direction = kEast;

    const Type cue = level.Draw(0, 2) == 0 ? kKey : kBall;
    const int ball_side = level.Draw(0, 2) == 0 ? -1 : 1;
    grid.Set({1, middle - 1}, {cue, kGreen});
    grid.Set({end + 1, middle + 2 * ball_side}, {kBall, kGreen});
    grid.Set({end + 1, middle - 2 * ball_side}, {kKey, kGreen});
    const int cue_side = cue == kBall ? ball_side : -ball_side;
    level.world.marks = {{end + 1, middle + cue_side},
                         {end + 1, middle - cue_side}};
    level.SetMission({"go to the matching object at the end of the hallway"});
  }

  Verdict Step(World& world, int action) const override {
    const Verdict verdict = world.Act(action == kPickUp ? kToggle : action);
    if (world.agent == world.marks[0]) return kSuccess;
    return world.agent == world.marks[1] ? kFailure : verdict;
  }

 private:
  bool random_length_;
};

[[maybe_unused]] const bool kRegistered = [] {
  Add<Empty>("Empty-5x5-v0", {.size = 5, .random_start = false});
  Add<Empty>("Empty-6x6-v0", {.size = 6, .random_start = false});
  Add<Empty>("Empty-8x8-v0", {.size = 8, .random_start = false});
  Add<Empty>("Empty-16x16-v0", {.size = 16, .random_start = false});
  Add<Empty>("Empty-Random-5x5-v0", {.size = 5, .random_start = true});
  Add<Empty>("Empty-Random-6x6-v0", {.size = 6, .random_start = true});
  Add<DynamicObstacles>("Dynamic-Obstacles-5x5-v0",
                        {.size = 5, .count = 2, .random_start = false});
  Add<DynamicObstacles>("Dynamic-Obstacles-6x6-v0",
                        {.size = 6, .count = 3, .random_start = false});
  Add<DynamicObstacles>("Dynamic-Obstacles-8x8-v0",
                        {.size = 8, .count = 4, .random_start = false});
  Add<DynamicObstacles>("Dynamic-Obstacles-16x16-v0",
                        {.size = 16, .count = 8, .random_start = false});
  Add<DynamicObstacles>("Dynamic-Obstacles-Random-5x5-v0",
                        {.size = 5, .count = 2, .random_start = true});
  Add<DynamicObstacles>("Dynamic-Obstacles-Random-6x6-v0",
                        {.size = 6, .count = 3, .random_start = true});
  Add<DistShift>("DistShift1-v0", {.second_row = 2});
  Add<DistShift>("DistShift2-v0", {.second_row = 5});
  Add<LavaGap>("LavaGapS5-v0", {.size = 5});
  Add<LavaGap>("LavaGapS6-v0", {.size = 6});
  Add<LavaGap>("LavaGapS7-v0", {.size = 7});
  Add<Crossing>("LavaCrossingS9N1-v0",
                {.size = 9, .count = 1, .obstacle = kLava});
  Add<Crossing>("LavaCrossingS9N2-v0",
                {.size = 9, .count = 2, .obstacle = kLava});
  Add<Crossing>("LavaCrossingS9N3-v0",
                {.size = 9, .count = 3, .obstacle = kLava});
  Add<Crossing>("LavaCrossingS11N5-v0",
                {.size = 11, .count = 5, .obstacle = kLava});
  Add<Crossing>("SimpleCrossingS9N1-v0",
                {.size = 9, .count = 1, .obstacle = kWall});
  Add<Crossing>("SimpleCrossingS9N2-v0",
                {.size = 9, .count = 2, .obstacle = kWall});
  Add<Crossing>("SimpleCrossingS9N3-v0",
                {.size = 9, .count = 3, .obstacle = kWall});
  Add<Crossing>("SimpleCrossingS11N5-v0",
                {.size = 11, .count = 5, .obstacle = kWall});
  Add<FourRooms>("FourRooms-v0");
  Add<Memory>("MemoryS7-v0", {.size = 7, .random_length = false});
  Add<Memory>("MemoryS9-v0", {.size = 9, .random_length = false});
  Add<Memory>("MemoryS11-v0", {.size = 11, .random_length = false});
  Add<Memory>("MemoryS13-v0", {.size = 13, .random_length = false});
  Add<Memory>("MemoryS13Random-v0", {.size = 13, .random_length = true});
  Add<Memory>("MemoryS17Random-v0", {.size = 17, .random_length = true});
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid
