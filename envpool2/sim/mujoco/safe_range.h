// The values with which libmujoco can be called. It checks qpos, qvel and qacc
// itself. But its collisions can crash on a pose that is NaN or far enough
// away, and it does not check the other arrays that poses come from.
#ifndef ENVPOOL2_SIM_MUJOCO_SAFE_RANGE_H_
#define ENVPOOL2_SIM_MUJOCO_SAFE_RANGE_H_

#include <mujoco/mujoco.h>

#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "envpool2/option_value.h"
#include "envpool2/sim/mujoco/model_arrays.h"

namespace ep2::physics {

struct SafeRange {
  // Of an array of mjModel, or of mjData's state.
  static SafeRange Of(std::string_view name) {
    // These are taken to have length one, and multiply other lengths.
    for (const char* unit :
         {"body_quat", "body_iquat", "geom_quat", "jnt_axis"}) {
      if (name == unit) return {-2, 2};
    }
    if (name == "hfield_size") return {mjMINVAL, mjMAXVAL};
    if (name == "timestep") return {-1e3, 1e3};
    const bool only_clamps = name.find("range") != name.npos;
    if (only_clamps || name == "ctrl") return {-INFINITY, INFINITY};
    return {-mjMAXVAL, mjMAXVAL};
  }

  // NaN is in no range.
  bool Holds(double value) const { return (value >= low) & (value <= high); }

  bool Holds(const double* values, int64_t count) const {
    // As a double, so that the loop is vectorised with any instruction set.
    double outside = 0;
    for (int64_t i = 0; i < count; ++i)
      outside = Holds(values[i]) ? outside : 1;
    return outside == 0;
  }

  double low, high;
};

// MuJoCo's compiler lets such values through, and an MjModel can be edited.
inline void RequireSafePoses(const mjModel& model) {
  for (const std::string name :
       {"qpos0", "body_pos", "body_quat", "body_ipos", "body_iquat", "jnt_pos",
        "jnt_axis", "geom_pos", "geom_quat", "geom_size", "hfield_size",
        "key_mpos", "key_mquat", "timestep"}) {
    const ModelArray array = *ModelArrayNamed(model, name);
    const auto range = SafeRange::Of(name);
    for (int64_t i = 0; i < array.items; ++i) {
      const double value = array.At(model, i);
      if (range.Holds(value)) continue;
      throw std::invalid_argument(
          "the model's " + name + " holds " + OptionValue(value).Show() +
          ", and must be from " + OptionValue(range.low).Show() + " to " +
          OptionValue(range.high).Show());
    }
  }
}

// Without its reset, MuJoCo would go on with a state that it found to be bad.
// Guard throws either way, so no result changes.
inline void StopAtDivergence(mjModel& model) {
  model.opt.disableflags &= ~mjDSBL_AUTORESET;
}

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_SAFE_RANGE_H_
