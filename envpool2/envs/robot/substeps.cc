#include "envpool2/envs/robot/substeps.h"

#include <algorithm>

#include "envpool2/sim/mujoco/model.h"

namespace ep2::robot {
namespace {

bool NeedsSites(const mjModel& model) {
  const int* kinds = model.actuator_trntype;
  return model.ntendon > 0 || model.neq > 0 ||
         std::count(kinds, kinds + model.nactuator, +mjTRN_JOINT) <
             model.nactuator;
}

}  // namespace

Substeps::Substeps(const mjModel& shared)
    : shared_(shared),
      has_plain_state_(physics::HasPlainState(shared)),
      needs_sites_(NeedsSites(shared)),
      geom_sameframe_(physics::SameFramesUnlessColliding(shared)) {}

bool Substeps::ArePossible() const {
  return has_plain_state_ && !mjcb_control && !mjcb_passive && !mjcb_sensor &&
         !mjcb_act_dyn && !mjcb_act_gain && !mjcb_act_bias &&
         !mjcb_contactfilter;
}

mjModel Substeps::ModelOf(const mjModel& own) const {
  mjModel model = physics::Disabling(mjDSBL_SENSOR, own);
  model.ncam = model.nlight = 0;
  if (!needs_sites_) model.nsite = 0;
  // Tendons wrap around geoms, and a fluid acts on them. MuJoCo's broad phase
  // also reads every geom's pose, but drops only pairs that cannot touch.
  const bool geoms_only_collide =
      own.ntendon == 0 && own.opt.density == 0 && own.opt.viscosity == 0;
  // An env's parameters may have moved a geom off its body's frame.
  if (geoms_only_collide && own.geom_sameframe == shared_.geom_sameframe) {
    model.geom_sameframe = const_cast<mjtByte*>(geom_sameframe_.data());
  }
  return model;
}

}  // namespace ep2::robot
