// A cheaper model for the time steps of which only the new state is kept.
//
// It gives the same state, bit for bit. It leaves out the sensors, and the
// poses of whatever takes no part in the physics, which in a robot with visual
// geoms are most poses.
#ifndef ENVPOOL2_ENVS_ROBOT_SUBSTEPS_H_
#define ENVPOOL2_ENVS_ROBOT_SUBSTEPS_H_

#include <mujoco/mujoco.h>

#include <vector>

namespace ep2::robot {

class Substeps {
 public:
  // `shared` outlives this.
  explicit Substeps(const mjModel& shared);

  // Sensors and poses can leave a trace in the state through a history, a
  // plugin, a flex, sleep or a callback.
  bool ArePossible() const;

  // A view of the arrays of `own`, which is the shared model or an env's copy.
  mjModel ModelOf(const mjModel& own) const;

 private:
  const mjModel& shared_;
  const bool has_plain_state_;
  const bool needs_sites_;
  const std::vector<mjtByte> geom_sameframe_;
};

}  // namespace ep2::robot

#endif  // ENVPOOL2_ENVS_ROBOT_SUBSTEPS_H_
