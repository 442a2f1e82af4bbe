// One env's physics, driven in the order of dm_control's.
#ifndef ENVPOOL2_ENVS_DMC_SIMULATION_H_
#define ENVPOOL2_ENVS_DMC_SIMULATION_H_

#include <mujoco/mujoco.h>

#include "envpool2/sim/mujoco/env_model.h"
#include "envpool2/sim/mujoco/model.h"

namespace ep2::dmc {

// A step ends with the position and velocity stages of the next, so that what
// is observed is up to date. The next step goes on from them if the env has an
// mjData of its own, and else computes them again, to the same bits.
class Simulation {
 public:
  Simulation(physics::EnvModel& model, mjData& data)
      : model_(model), data_(&data) {}

  physics::EnvModel& model() { return model_; }
  mjData& data() { return *data_; }

  void Clear();

  // Computes everything, with the actuators off.
  void Settle();

  // Computes the poses, and tells whether any geoms touch.
  bool HasContacts();

  // Computes the stages that Step goes on from.
  void PrepareStep();

  // Sensors of force and acceleration are computed only if they are wanted.
  void Step(int substeps, bool sense_forces);

 private:
  physics::EnvModel& model_;
  mjData* const data_;
};

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_SIMULATION_H_
