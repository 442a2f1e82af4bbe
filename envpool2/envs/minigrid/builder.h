// Random choices and placements, drawn in the order that MiniGrid draws them.
#ifndef ENVPOOL2_ENVS_MINIGRID_BUILDER_H_
#define ENVPOOL2_ENVS_MINIGRID_BUILDER_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "envpool2/envs/minigrid/world.h"

namespace ep2::minigrid {

using Palette = std::array<Color, kNumColors>;
// Colours are drawn from this list: it is in alphabetical order.
inline constexpr Palette kPalette = {kBlue,   kGreen, kGrey,
                                     kPurple, kRed,   kYellow};
inline constexpr Point kNowhere = {-1, -1};

inline std::string_view NameOf(Color color) {
  constexpr std::string_view kNames[] = {"red",    "green",  "blue",
                                         "purple", "yellow", "grey"};
  return kNames[color];
}

inline std::string_view NameOf(Type type) {
  constexpr std::string_view kNames[] = {
      "", "empty", "wall", "", "door", "key", "ball", "box", "goal", "lava"};
  return kNames[type];
}

// The level that was begun cannot be finished, although another may be.
struct DeadEnd : std::invalid_argument {
  DeadEnd();
};

class Builder;

// Whether a task's options allow any level at all. One long search from a fixed
// seed answers for all envs, so the answer depends on nothing but the options.
class Feasibility {
 public:
  Feasibility(const Extent& extent, std::function<void(Builder&)> generate)
      : extent_(extent), generate_(std::move(generate)) {}

  bool Holds() const;

 private:
  enum Answer { kUnknown, kYes, kNo };

  bool Search() const;

  Extent extent_;
  std::function<void(Builder&)> generate_;
  // Threads that ask at the same time each find the same answer.
  mutable std::atomic<Answer> answer_ = kUnknown;
};

// Lasts for one reset or one step.
//
// Options can ask for the impossible, such as more objects than cells, so there
// is a budget of draws, which ends any search with an error.
class Builder {
 public:
  static constexpr int kMaxDraws = 1 << 22;

  explicit Builder(World& world, int draws = kMaxDraws)
      : world(world), grid(world.grid), draws_left_(draws) {}

  // Goes past a few draws only if the search can succeed.
  Builder(World& world, const Feasibility& feasibility)
      : Builder(world, kFewDraws) {
    feasibility_ = &feasibility;
  }

  // An empty grid, with the agent nowhere.
  void StartOver() {
    grid.Clear();
    world.agent = kNowhere;
    world.carried = {};
    world.steps = 0;
  }

  // Charges the budget for a pass over the grid, which takes time but no draws.
  void SpendOnScan() { Spend(1 + grid.width() * grid.height() / 16); }
  bool is_exhausted() const { return draws_left_ < 0; }

  // From low to high - 1.
  int Draw(int low, int high) {
    if (low >= high) throw DeadEnd();
    Spend(1);
    return world.generator.Integers(low, high);
  }

  bool DrawBool() { return Draw(0, 2) == 0; }

  template <typename Items>
  auto DrawFrom(const Items& items) {
    return items[Draw(0, std::size(items))];
  }

  // Moves `count` of the items to the front, in the order of their drawing.
  template <typename Items>
  Items DrawSome(Items items, int count) {
    for (auto next = items.begin(); count-- > 0; ++next) {
      const auto chosen = next + Draw(0, items.end() - next);
      std::rotate(next, chosen, chosen + 1);
    }
    return items;
  }

  Point DrawInside(Area room) {
    return room.corner +
           Point{Draw(1, room.width - 1), Draw(1, room.height - 1)};
  }

  Color DrawColor() { return DrawFrom(kPalette); }
  Palette DrawAllColors() { return DrawSome(kPalette, kNumColors); }

  // Of a type from kKey to `last`.
  Cell DrawObject(Type last = kBox) {
    const auto type = static_cast<Type>(Draw(kKey, last + 1));
    return {type, DrawColor()};
  }

  // An empty cell that is not the agent's, or none after `tries` draws.
  template <typename Allowed>
  std::optional<Point> FindFree(Area area, int tries, Allowed allowed) {
    area = MovedIntoGrid(area);
    const Point first = area.corner;
    for (; tries > 0; --tries) {
      const Point at{Draw(first.x, first.x + area.width),
                     Draw(first.y, first.y + area.height)};
      if (IsFree(at) && allowed(at)) return at;
    }
    return std::nullopt;
  }

  template <typename Allowed>
  Point Place(Cell cell, Area area, Allowed allowed) {
    std::optional<Point> at;
    while (!(at = FindFree(area, kTriesPerPlace, allowed))) {
      if (gives_up_soon || !HasFree(area, allowed)) throw DeadEnd();
    }
    grid.Set(*at, cell);
    return *at;
  }
  Point Place(Cell cell, Area area) { return Place(cell, area, Anywhere); }
  Point Place(Cell cell) { return Place(cell, grid.whole()); }

  void PlaceAgent(Area area) {
    world.agent = kNowhere;
    world.agent = Place(Cell(), area);
    world.direction = Draw(0, 4);
  }
  void PlaceAgent() { PlaceAgent(grid.whole()); }

  // The words, with spaces between them.
  void SetMission(std::initializer_list<std::string_view> words);

  static bool Anywhere(Point) { return true; }

  World& world;
  Grid& grid;
  // Whether kTriesPerPlace misses are a dead end even if a free cell is left.
  bool gives_up_soon = false;

 private:
  static constexpr int kFewDraws = 1 << 12;
  static constexpr int kTriesPerPlace = 1001;

  bool IsFree(Point at) const {
    return grid[at].is_empty() && !(at == world.agent);
  }

  template <typename Allowed>
  bool HasFree(Area area, Allowed allowed) const {
    bool found = false;
    MovedIntoGrid(area).ForEachPoint(
        [&](Point at) { found = found || (IsFree(at) && allowed(at)); });
    return found;
  }

  // Shifted past the top and left edges, and cut at the other two.
  Area MovedIntoGrid(Area area) const {
    const Point first{std::max(area.corner.x, 0), std::max(area.corner.y, 0)};
    return {first, std::min(area.width, grid.width() - first.x),
            std::min(area.height, grid.height() - first.y)};
  }

  void Spend(int draws) {
    if ((draws_left_ -= draws) < 0) Overdraw();
  }
  __attribute__((cold)) void Overdraw();

  int draws_left_;
  const Feasibility* feasibility_ = nullptr;
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_BUILDER_H_
