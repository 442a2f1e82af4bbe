// One env's state, and what the seven actions do to it in every task.
#ifndef ENVPOOL2_ENVS_MINIGRID_WORLD_H_
#define ENVPOOL2_ENVS_MINIGRID_WORLD_H_

#include <array>
#include <vector>

#include "envpool2/archive.h"
#include "envpool2/envs/minigrid/grid.h"
#include "envpool2/generator.h"

namespace ep2::minigrid {

enum Action { kLeft, kRight, kForward, kPickUp, kDrop, kToggle, kDone };

// kSuccess pays less the later it comes, kFailure pays 0 and kCrash -1.
enum Verdict { kGoesOn, kSuccess, kFailure, kCrash };

inline constexpr int kMaxSide = 255;  // a snapshot has one byte a coordinate
inline constexpr int kMissionBytes = 96;
using Mission = std::array<char, kMissionBytes>;

struct World {
  World(int width, int height, int margin, int num_marks)
      : grid(width, height, margin), marks(num_marks) {}

  Point front() const { return agent + kAhead[direction]; }

  Verdict Act(int action);
  void Snapshot(Archive& archive);

  Grid grid;
  Point agent{};
  int direction = kEast;
  Cell carried;
  uint32_t steps = 0;
  Mission mission{};
  std::vector<Point> marks;  // places that the task keeps track of
  Generator generator;
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_WORLD_H_
