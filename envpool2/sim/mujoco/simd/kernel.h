// A kernel that Python has compiled, and where its inputs and outputs belong.
// kernel.py states what a kernel does.
#ifndef ENVPOOL2_SIM_MUJOCO_SIMD_KERNEL_H_
#define ENVPOOL2_SIM_MUJOCO_SIMD_KERNEL_H_

#include <mujoco/mujoco.h>

#include <array>
#include <cstddef>
#include <string>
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

// Items that follow each other, as do their vectors.
struct Run {
  Link first;
  int count;
};
using Runs = std::vector<Run>;

struct Kernel {
  // `description` is made by describe_kernel() in engine.py.
  Kernel(const OptionValue& description, const mjModel& model);

  struct ModelArray {
    mjtNum* mjModel::* array;
    Links links;
  };
  struct Field {
    std::string name;
    mjtNum* mjData::* array;
    int start;  // in one buffer that holds them all
    Runs runs;
  };

  // Null if the kernel does not compute it, or if it is empty.
  const Field* FieldNamed(const std::string& name) const;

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

  // Outputs.
  int deferred_vector = 0;
  std::array<Runs, StateArrays::kParts> state_outputs;
  std::vector<Field> fields;
  int field_items = 0;

 private:
  void AddInput(const std::string& name, Link link);
  void AddOutput(const std::string& name, Link link, const mjModel& model);
};

}  // namespace ep2::physics::simd

#endif  // ENVPOOL2_SIM_MUJOCO_SIMD_KERNEL_H_
