// One env's state, and what the seven actions do to it in every task.
#ifndef ENVPOOL2_ENVS_MINIGRID_WORLD_H_
#define ENVPOOL2_ENVS_MINIGRID_WORLD_H_

#include <vector>

#include "envpool2/archive.h"
#include "envpool2/envs/minigrid/grid.h"
#include "envpool2/generator.h"
#include "envpool2/objects.h"

namespace ep2::minigrid {

enum Action { kLeft, kRight, kForward, kPickUp, kDrop, kToggle, kDone };

// kSuccess pays less the later it comes, kFailure pays 0 and kCrash -1.
enum Verdict { kGoesOn, kSuccess, kFailure, kCrash };

inline constexpr int kMaxSide = 255;  // a snapshot has one byte a coordinate

// The sizes that a task's options decide.
struct Extent {
  int width, height;
  int margin;  // how far the agent sees past the grid's edge
  int mission_bytes;
  int num_marks = 0;
};

struct World {
  explicit World(const Extent& extent)
      : grid(extent.width, extent.height, extent.margin),
        mission(extent.mission_bytes),
        marks(extent.num_marks) {}

  static size_t HeapBytes(const Extent& extent) {
    return Grid::NumStored(extent.width, extent.height, extent.margin) *
               sizeof(Cell) +
           extent.mission_bytes + extent.num_marks * sizeof(Point);
  }

  Point front() const { return agent + kAhead[direction]; }

  Verdict Act(int action);
  void Snapshot(Archive& archive);

  // Counts a step, and gives its reward and ending.
  Outcome Conclude(Verdict verdict, double max_steps) {
    Outcome outcome;
    if (++steps >= max_steps) outcome.ending = EP2_TRUNCATED;
    if (verdict == kGoesOn) return outcome;
    outcome.ending |= EP2_TERMINATED;
    if (verdict == kSuccess) outcome.reward = 1 - 0.9 * (steps / max_steps);
    if (verdict == kCrash) outcome.reward = -1;
    return outcome;
  }

  Grid grid;
  Point agent{};
  int direction = kEast;
  Cell carried;
  uint32_t steps = 0;
  std::vector<char> mission;  // padded with zeros
  std::vector<Point> marks;   // places that the task keeps track of
  Generator generator;
};

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_WORLD_H_
