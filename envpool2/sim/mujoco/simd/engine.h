// The option `engine`, and the stepping of a tile's envs in lanes.
#ifndef ENVPOOL2_SIM_MUJOCO_SIMD_ENGINE_H_
#define ENVPOOL2_SIM_MUJOCO_SIMD_ENGINE_H_

#include <mujoco/mujoco.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "envpool2/contain.h"
#include "envpool2/sim/mujoco/simd/kernel.h"
#include "envpool2/sim/mujoco/simd/lanes.h"
#include "envpool2/sim/mujoco/workspaces.h"
#include "envpool2/spec.h"

namespace ep2::physics::simd {

// See Request in request.py.
struct Request {
  std::vector<std::string> fields;
  // Besides those that per-env parameters change.
  std::vector<std::string> varying = {};
  std::vector<std::string> inputs = {};
  bool refreshes = false;
  bool forwards = false;
  bool senses_forces = false;
  bool defers_collisions = false;
  bool ignores_iterations = false;
  // Without them, the kernel takes the arrays that they change as constants.
  bool has_params = true;
};

// Some rows of a tile.
class RowList {
 public:
  void push_back(int row) { rows_[size_++] = row; }
  const int* begin() const { return rows_; }
  const int* end() const { return rows_ + size_; }

 private:
  int rows_[EP2_MAX_TILE];
  int size_ = 0;
};

struct ExpectNothing {
  void operator()(int /*row*/, const Lanes&) const {}
};

class Engine {
 public:
  // Declares the option `engine`. Returns null if libmujoco is to step.
  //
  // Python configures a task twice for the SIMD engine. The first time, it
  // reads the request from an internal option. The second, it gives a kernel.
  static std::unique_ptr<Engine> Declare(Spec& spec, const mjModel& model,
                                         Request request);

  Engine(const OptionValue& kernel, const mjModel& model)
      : kernel_(kernel, model), model_(model) {}

  // Calls enter(row, Lane) for as many rows as there are lanes, takes `steps`
  // time steps, calls leave(row, Lane) for each, and goes on to the next rows.
  // An exception in either fails that row alone.
  //
  // expect(row, const Lanes&) is called a turn earlier, to prefetch the env.
  template <typename Enter, typename Leave, typename Expect = ExpectNothing>
  void Step(const ep2_tile& tile, const RowList& rows, int steps, Enter enter,
            Leave leave, Expect expect = {}) const {
    const auto lanes = workspaces_.Borrow(
        [this] { return std::make_unique<Lanes>(kernel_, model_); });
    for (const int* next = rows.begin(); next != rows.end();) {
      int row_of[kMostLanes], used = 0;
      for (; next != rows.end() && used < kernel_.lanes; ++next) {
        row_of[used] = *next;
        used += Contain(tile, *next, [&] { enter(*next, Lane{*lanes, used}); });
      }
      const int ahead = std::min<int>(kernel_.lanes, rows.end() - next);
      for (int i = 0; i < ahead; ++i) expect(next[i], *lanes);
      if (used > 0) lanes->Step(used, steps);
      for (int lane = 0; lane < used; ++lane) {
        const int row = row_of[lane];
        Contain(tile, row, [&] { leave(row, Lane{*lanes, lane}); });
      }
    }
  }

  const Kernel& kernel() const { return kernel_; }

 private:
  const Kernel kernel_;
  const mjModel& model_;
  mutable Workspaces<std::unique_ptr<Lanes>> workspaces_;
};

// Sets every row's outcome to nothing, and lists those that are to step.
RowList BeginAdvance(const ep2_tile& tile, const ep2_advance_args& args);

}  // namespace ep2::physics::simd

#endif  // ENVPOOL2_SIM_MUJOCO_SIMD_ENGINE_H_
