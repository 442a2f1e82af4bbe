// The values with which libmujoco can be called. It checks qpos, qvel and qacc
// itself. But its collisions can crash on a pose that is NaN or far enough
// away, and it does not check the other arrays that poses come from.
#ifndef ENVPOOL2_SIM_MUJOCO_SAFE_RANGE_H_
#define ENVPOOL2_SIM_MUJOCO_SAFE_RANGE_H_

#include <mujoco/mujoco.h>

#include <cmath>
#include <cstdint>
#include <string_view>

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
    bool holds = true;
    for (int64_t i = 0; i < count; ++i) holds &= Holds(values[i]);
    return holds;
  }

  double low, high;
};

// Without its reset, MuJoCo would go on with a state that it found to be bad.
// Guard throws either way, so no result changes.
inline void StopAtDivergence(mjModel& model) {
  model.opt.disableflags &= ~mjDSBL_AUTORESET;
}

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_SAFE_RANGE_H_
