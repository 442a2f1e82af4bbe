// A walk between the bottom corners of a grid, whose bottom edge is a cliff.
#include <algorithm>

#include "envpool2/envs/toy_text/table.h"
#include "envpool2/family.h"

namespace ep2::toy_text {
namespace {

constexpr int kWidth = 12, kHeight = 4;
constexpr int kStart = (kHeight - 1) * kWidth;
constexpr int kGoal = kHeight * kWidth - 1;

class CliffWalking : public Table {
 public:
  CliffWalking(Spec& spec, bool slippery) {
    slippery = spec.BoolOption("is_slippery", slippery);
    Declare(spec, kWidth * kHeight, 4, {1.0 / 3, 1.0 / 3, 1.0 / 3});
    SetStarts({kStart});
    for (int cell = 0; cell <= kGoal; ++cell) {
      SetGridMoves(cell, slippery,
                   [cell](int direction) { return Walk(cell, direction); });
    }
  }

 private:
  // Directions are up, right, down, left.
  static Move Walk(int cell, int direction) {
    const int x = cell % kWidth + (direction == 1) - (direction == 3);
    const int y = cell / kWidth + (direction == 2) - (direction == 0);
    const int next =
        std::clamp(y, 0, kHeight - 1) * kWidth + std::clamp(x, 0, kWidth - 1);
    if (next > kStart && next < kGoal) return {kStart, -100, false};
    return {next, -1, next == kGoal};
  }
};

const Register<Games<CliffWalking>> dry({.id = "CliffWalking-v1",
                                         .render_fps = kFramesPerSecond},
                                        /*slippery=*/false);
const Register<Games<CliffWalking>> slippery({.id = "CliffWalkingSlippery-v1",
                                              .render_fps = kFramesPerSecond},
                                             /*slippery=*/true);

}  // namespace
}  // namespace ep2::toy_text
