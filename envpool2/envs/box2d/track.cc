#include "envpool2/envs/box2d/track.h"

#include <algorithm>
#include <cmath>

namespace ep2::box2d {
namespace {

constexpr int kCheckpoints = 12;
constexpr double kRadius = 150;
constexpr double kTileLength = 3.5;
constexpr double kHalfWidth = 40 / 6.0, kKerbWidth = 8 / 6.0;
constexpr double kMaxTurn = 0.31;
constexpr int kKerbRun = 4;  // the tiles of a bend that gets a kerb
constexpr double kTurn = 2 * kPi;
constexpr double kStartBearing = kTurn * -0.5 / kCheckpoints;

// A bearing is an angle about the middle of the field.
struct Waypoint {
  double bearing, heading, x, y;
};
using Path = std::vector<Waypoint>;

Path DrawCheckpoints(Generator& generator) {
  Path checkpoints;
  for (int i = 0; i < kCheckpoints; ++i) {
    const double shift = generator.Uniform(0, kTurn / kCheckpoints);
    double radius = generator.Uniform(kRadius / 3, kRadius);
    double bearing = kTurn * i / kCheckpoints;
    if (i == 0 || i == kCheckpoints - 1) {
      radius = 1.5 * kRadius;
    } else {
      bearing += shift;
    }
    checkpoints.push_back(
        {bearing, 0, radius * std::cos(bearing), radius * std::sin(bearing)});
  }
  return checkpoints;
}

// Steers towards each checkpoint in turn, for five laps.
Path DriveLaps(const Path& checkpoints) {
  Path path;
  double x = 1.5 * kRadius, y = 0, heading = 0;
  int next = 0, laps = 0;
  bool is_in_lower_half = false;
  while (laps <= 4 && path.size() < 2500) {
    double bearing = std::atan2(y, x);
    if (is_in_lower_half && bearing > 0) {
      ++laps;
      is_in_lower_half = false;
    }
    if (bearing < 0) {
      is_in_lower_half = true;
      bearing += kTurn;
    }
    while (bearing > checkpoints[next].bearing) {
      next = (next + 1) % kCheckpoints;
      if (next == 0) bearing -= kTurn;
    }

    const double cos = std::cos(heading), sin = std::sin(heading);
    const double sideways =
        (cos * (checkpoints[next].x - x) + sin * (checkpoints[next].y - y)) * 6;
    while (heading - bearing > 1.5 * kPi) heading -= kTurn;
    while (heading - bearing < -1.5 * kPi) heading += kTurn;
    const double before = heading;
    if (std::abs(sideways) > 0.3) {
      heading -= std::clamp(0.001 * sideways, -kMaxTurn, kMaxTurn);
    }
    x -= sin * kTileLength;
    y += cos * kTileLength;
    path.push_back({bearing, before * 0.5 + heading * 0.5, x, y});
  }
  return path;
}

// Empty unless the last whole lap ends where it began.
Path LastLap(const Path& path) {
  std::vector<size_t> starts;
  for (size_t i = 1; i < path.size(); ++i) {
    if (path[i].bearing > kStartBearing &&
        path[i - 1].bearing <= kStartBearing) {
      starts.push_back(i);
    }
  }
  if (starts.size() < 2) return {};
  Path lap(path.begin() + starts.end()[-2], path.begin() + starts.back() - 1);
  const Waypoint &first = lap.front(), &last = lap.back();
  const double gap_x = std::cos(first.heading) * (first.x - last.x);
  const double gap_y = std::sin(first.heading) * (first.y - last.y);
  return std::sqrt(gap_x * gap_x + gap_y * gap_y) > kTileLength ? Path() : lap;
}

size_t Before(const Path& lap, size_t i, size_t steps) {
  return (i + kKerbRun * lap.size() - steps) % lap.size();
}

std::vector<bool> FindKerbs(const Path& lap) {
  std::vector<bool> has_kerb(lap.size());
  for (size_t i = 0; i < lap.size(); ++i) {
    double turns = 0;
    for (int back = 0; back < kKerbRun; ++back) {
      const double turn = lap[Before(lap, i, back)].heading -
                          lap[Before(lap, i, back + 1)].heading;
      if (std::abs(turn) > kMaxTurn * 0.2) turns += Sign(turn);
    }
    has_kerb[i] = std::abs(turns) == kKerbRun;
  }
  // In place, like Gymnasium: a kerb that wraps around spreads once more.
  for (size_t i = 0; i < lap.size(); ++i) {
    for (int back = 1; back < kKerbRun && has_kerb[i]; ++back) {
      has_kerb[Before(lap, i, back)] = true;
    }
  }
  return has_kerb;
}

// Between two waypoints, and two distances to the right of the centre line.
Quad Strip(const Waypoint& ahead, const Waypoint& behind, double from,
           double to) {
  const auto beside = [](const Waypoint& at, double distance) -> Point {
    return {at.x + distance * std::cos(at.heading),
            at.y + distance * std::sin(at.heading)};
  };
  return {beside(ahead, from), beside(ahead, to), beside(behind, to),
          beside(behind, from)};
}

}  // namespace

Track DrawTrack(Generator& generator) {
  Path lap;
  while (lap.empty()) lap = LastLap(DriveLaps(DrawCheckpoints(generator)));
  const std::vector<bool> has_kerb = FindKerbs(lap);
  Track track{
      std::vector<Tile>(lap.size()), {lap[0].x, lap[0].y}, lap[0].heading};
  for (size_t i = 0; i < lap.size(); ++i) {
    const Waypoint &ahead = lap[i], &behind = lap[Before(lap, i, 1)];
    track.tiles[i].road = Strip(ahead, behind, -kHalfWidth, kHalfWidth);
    if (!has_kerb[i]) continue;
    const double side = Sign(behind.heading - ahead.heading);
    track.tiles[i].kerb = Strip(ahead, behind, side * kHalfWidth,
                                side * (kHalfWidth + kKerbWidth));
  }
  return track;
}

}  // namespace ep2::box2d
