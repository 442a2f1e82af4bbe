// Which arrays of the model differ between envs, and within what bounds.
#ifndef ENVPOOL2_SIM_MUJOCO_PARAMS_H_
#define ENVPOOL2_SIM_MUJOCO_PARAMS_H_

#include <mujoco/mujoco.h>

#include <vector>

#include "envpool2/sim/mujoco/model.h"
#include "envpool2/sim/mujoco/model_arrays.h"
#include "envpool2/spec.h"

namespace ep2::physics {

// In the order of their values in an env's row of parameters.
using Params = std::vector<ModelArray>;

// Declares the option extra_params, the parameters that every task has, and
// then those that the option names.
Params DeclareParams(Spec& spec, const mjModel& model);

// A tuned model has copies of some arrays, which extra_params would not reach.
Tuning TuningThatParamsAllow(const Spec& spec);

// The extra parameters but for colours, lights and cameras, which the SIMD
// engine neither reads nor gives.
ArrayNames ExtraInPhysics(const Params& params);

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_PARAMS_H_
