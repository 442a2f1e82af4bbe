// The state of one race, and the picture of it that the driver sees.
#ifndef ENVPOOL2_ENVS_BOX2D_RACE_H_
#define ENVPOOL2_ENVS_BOX2D_RACE_H_

#include <cstdint>
#include <vector>

#include "envpool2/envs/box2d/canvas.h"
#include "envpool2/envs/box2d/car.h"
#include "envpool2/envs/box2d/track.h"

namespace ep2::box2d {

// A tile loses its shade when the car touches it, and pays when a wheel does.
enum TileState : uint8_t { kUntouched, kTouched, kVisited };

struct Colors {
  static constexpr int kShades = 3;
  Rgb road[kShades] = {{102, 102, 102}, {104, 104, 104}, {107, 107, 107}};
  Rgb field = {102, 204, 102};
  Rgb grass = {102, 230, 102};
};

struct Race {
  Track track;
  std::vector<TileState> tile_states;
  Car car;
  Colors colors;
  double seconds = 0;
  double shown_score = 0;
};

void DrawRace(const Race& race, uint8_t* image);

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_RACE_H_
