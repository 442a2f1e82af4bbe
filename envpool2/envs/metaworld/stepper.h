// mj_step, to the same bits, without the work that cannot change the state:
// placing what is only drawn, and searching among geoms that are far apart.
#ifndef ENVPOOL2_ENVS_METAWORLD_STEPPER_H_
#define ENVPOOL2_ENVS_METAWORLD_STEPPER_H_

#include <mujoco/mujoco.h>

#include <vector>

#include "envpool2/envs/metaworld/near_pairs.h"

namespace ep2::metaworld {

class Stepper {
 public:
  // Throws for a model that has what Meta-World's lack.
  explicit Stepper(const mjModel& model);

  // `model` is the first one, or a copy with another fixture's place and other
  // usual parameters. Afterwards the state in `data` is valid, but no pose.
  void Run(const mjModel& model, mjData& data, int steps) const;

 private:
  PossiblePairs possible_;
  // In place of the model's arrays: for body_contype and body_conaffinity, and
  // for geom_sameframe.
  std::vector<int> no_masks_;
  std::vector<mjtByte> frames_;
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_STEPPER_H_
