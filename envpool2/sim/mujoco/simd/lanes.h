// One thread's workspace for a kernel: envs enter its lanes, step, and leave.
// No lane keeps anything that matters from one step to the next.
#ifndef ENVPOOL2_SIM_MUJOCO_SIMD_LANES_H_
#define ENVPOOL2_SIM_MUJOCO_SIMD_LANES_H_

#include <mujoco/mujoco.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <vector>

#include "envpool2/sim/mujoco/simd/kernel.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::physics::simd {

// Arrays as in mjData, of which the kernel reads those in Request::inputs.
// Null stands for no force, or for the poses that the model gives.
struct Inputs {
  const double* qfrc_applied = nullptr;
  const double* xfrc_applied = nullptr;
  const double* mocap_pos = nullptr;
  const double* mocap_quat = nullptr;
};

// Asks for memory that will soon be used.
inline void Prefetch(const double* values, size_t count) {
  constexpr size_t kPerLine = 64 / sizeof(double);
  if (count == 0) return;
  for (size_t i = 0; i < count; i += kPerLine) __builtin_prefetch(values + i);
  __builtin_prefetch(values + count - 1);
}

inline void Prefetch(const std::vector<double>& values) {
  Prefetch(values.data(), values.size());
}

class Lanes {
 public:
  Lanes(const Kernel& kernel, const mjModel& shared);

  // `model` is the shared one, or a copy that differs in the varying arrays.
  // Null controls are zeros.
  template <typename Control>
  void Enter(int lane, const mjModel& model, const StateArrays& state,
             const Control* controls, const Inputs& inputs) {
    double* ctrl = ControlsOf(lane);
    for (int i = 0; i < shared_.nu; ++i) ctrl[i] = controls ? controls[i] : 0;
    EnterWithControls(lane, model, state, inputs);
  }

  // Asks for what Enter will read of the model.
  void Expect(const mjModel& model) const;

  // Envs have entered the first `used` lanes.
  void Step(int used, int steps);

  // Writes the new state, and returns data that has it, ctrl and the kernel's
  // fields, until the next call. All its other arrays are null. If the step
  // was deferred to libmujoco, this writes nothing and returns null.
  const mjData* Leave(int lane, const StateArrays& state);

  // The parts of Leave, for an env that keeps the fields itself. TakeState
  // returns false if the step was deferred.
  bool TakeState(int lane, const StateArrays& state) const;
  void Take(int lane, const Runs& runs, double* to) const;

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  void EnterWithControls(int lane, const mjModel& model,
                         const StateArrays& state, const Inputs& inputs);
  void PutInputs(int lane, const mjModel& model, const Inputs& inputs);
  double* ControlsOf(int lane) { return controls_.data() + lane * shared_.nu; }
  double& At(int lane, int vector) const {
    return workspace_[vector * kernel_.lanes + lane];
  }
  void Put(int lane, const Links& links, const double* from);

  const Kernel& kernel_;
  const mjModel& shared_;
  std::unique_ptr<void, Free> memory_;
  double* workspace_;
  // Whether a lane's inputs from the model are already the shared model's.
  std::array<bool, kMostLanes> has_shared_model_{};
  std::vector<double> controls_, fields_;
  std::unique_ptr<mjData> view_;
};

// One of the lanes, as an env sees it.
struct Lane {
  Lanes& lanes;
  int index;

  template <typename Control>
  void Enter(const mjModel& model, const StateArrays& state,
             const Control* controls, const Inputs& inputs = {}) const {
    lanes.Enter(index, model, state, controls, inputs);
  }
  const mjData* Leave(const StateArrays& state) const {
    return lanes.Leave(index, state);
  }
};

}  // namespace ep2::physics::simd

#endif  // ENVPOOL2_SIM_MUJOCO_SIMD_LANES_H_
