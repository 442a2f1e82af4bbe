// Random choices and placements, drawn in the order that MiniGrid draws them.
#ifndef ENVPOOL2_ENVS_MINIGRID_BUILDER_H_
#define ENVPOOL2_ENVS_MINIGRID_BUILDER_H_

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string_view>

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

// Lasts for one reset or one step.
class Builder {
 public:
  explicit Builder(World& world) : world(world), grid(world.grid) {}

  // From low to high - 1. Options can ask for the impossible, such as more
  // objects than cells, so this is also what ends a search that cannot succeed.
  int Draw(int low, int high) {
    if (low >= high || --draws_left_ < 0) {
      throw std::invalid_argument(
          "no level can be generated with these options: the grid is too "
          "small for what it must hold");
    }
    return world.generator.Integers(low, high);
  }

  Point DrawInside(Area room) {
    return room.corner +
           Point{Draw(1, room.width - 1), Draw(1, room.height - 1)};
  }

  Color DrawColor() { return kPalette[Draw(0, kNumColors)]; }

  Palette DrawAllColors() {
    Palette colors = kPalette;
    for (auto next = colors.begin(); next != colors.end(); ++next) {
      const auto chosen = next + Draw(0, colors.end() - next);
      std::rotate(next, chosen, chosen + 1);
    }
    return colors;
  }

  // Of a type from kKey to `last`.
  Cell DrawObject(Type last = kBox) {
    const auto type = static_cast<Type>(Draw(kKey, last + 1));
    return {type, DrawColor()};
  }

  // An empty cell that is not the agent's, or none after `tries` draws.
  template <typename Allowed>
  std::optional<Point> FindFree(Area area, int tries, Allowed allowed) {
    const int left = std::max(area.corner.x, 0);
    const int top = std::max(area.corner.y, 0);
    const int right = std::min(left + area.width, grid.width());
    const int bottom = std::min(top + area.height, grid.height());
    for (; tries > 0; --tries) {
      const Point at{Draw(left, right), Draw(top, bottom)};
      if (grid[at].is_empty() && !(at == world.agent) && allowed(at)) return at;
    }
    return std::nullopt;
  }

  template <typename Allowed>
  Point Place(Cell cell, Area area, Allowed allowed) {
    const Point at = FindFree(area, kMaxDraws, allowed).value();
    grid.Set(at, cell);
    return at;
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
  void SetMission(std::initializer_list<std::string_view> words) {
    world.mission = {};
    size_t length = 0;
    for (std::string_view word : words) {
      if (length > 0) world.mission.at(length++) = ' ';
      length +=
          word.copy(world.mission.data() + length, kMissionBytes - length);
    }
  }

  static bool Anywhere(Point) { return true; }

  World& world;
  Grid& grid;

 private:
  static constexpr int kMaxDraws = 1 << 22;
  int draws_left_ = kMaxDraws;
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_BUILDER_H_
