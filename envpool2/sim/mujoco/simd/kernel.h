// A kernel that Python has compiled, and where its inputs and outputs belong.
// kernel.py states what a kernel does.
#ifndef ENVPOOL2_SIM_MUJOCO_SIMD_KERNEL_H_
#define ENVPOOL2_SIM_MUJOCO_SIMD_KERNEL_H_

#include <mujoco/mujoco.h>

#include <array>
#include <cstddef>
#include <vector>

#include "envpool2/option_value.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::physics::simd {

inline constexpr int kMostLanes = 8;

// An item of an array, and the vector of the workspace that holds it.
struct Link {
  int item;
  int vector;
};
using Links = std::vector<Link>;

struct Kernel {
  // `description` is made by describe_kernel() in engine.py.
  Kernel(const OptionValue& description, const mjModel& model);

  struct ModelArray {
    mjtNum* mjModel::* array;
    Links links;
  };
  // Where a field of mjData begins in one buffer that holds them all.
  struct Field {
    mjtNum* mjData::* array;
    int start;
  };

  void (*step)(double* workspace);
  int lanes;
  size_t vectors;

  // Inputs. Those of the state are in the order of StateArrays::parts().
  int inputs = 0;
  int steps_vector = 0;
  std::array<Links, StateArrays::kParts> state_inputs;
  Links controls, qfrc_applied, xfrc_applied, mocap_pos, mocap_quat, gravity;
  bool has_data_inputs = false;  // any of the middle four
  std::vector<ModelArray> model_arrays;

  // Outputs. The items of `field_outputs` are places in that buffer.
  int deferred_vector = 0;
  std::array<Links, StateArrays::kParts> state_outputs;
  std::vector<Field> fields;
  Links field_outputs;
  int field_items = 0;

 private:
  void AddInput(const std::string& name, Link link);
  void AddOutput(const std::string& name, Link link, const mjModel& model);
};

}  // namespace ep2::physics::simd

#endif  // ENVPOOL2_SIM_MUJOCO_SIMD_KERNEL_H_
