// A random closed race track.
#ifndef ENVPOOL2_ENVS_BOX2D_TRACK_H_
#define ENVPOOL2_ENVS_BOX2D_TRACK_H_

#include <array>
#include <optional>
#include <vector>

#include "envpool2/envs/box2d/scene.h"
#include "envpool2/generator.h"

namespace ep2::box2d {

inline constexpr double kPlayfield = 2000 / 6.0;  // from the middle to an edge

using Quad = std::array<Point, 4>;

struct Tile {
  Quad road;
  std::optional<Quad> kerb;  // along a bend
};

struct Track {
  std::vector<Tile> tiles;
  Point start;
  double start_angle;
};

Track DrawTrack(Generator& generator);

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_TRACK_H_
