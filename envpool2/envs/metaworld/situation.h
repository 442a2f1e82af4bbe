// All that an env is, but for its random stream and its parameters.
#ifndef ENVPOOL2_ENVS_METAWORLD_SITUATION_H_
#define ENVPOOL2_ENVS_METAWORLD_SITUATION_H_

#include <array>
#include <vector>

#include "envpool2/envs/metaworld/geometry.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {

// An observation has two frames, this step's and the last one's, and then the
// target. A frame has the hand, its opening, and the poses of two objects.
inline constexpr int kFrameSize = 18, kObservationSize = 2 * kFrameSize + 3;

inline constexpr std::array kInfoKeys = {
    "success",         "near_object",   "grasp_success",  "grasp_reward",
    "in_place_reward", "obj_to_target", "unscaled_reward"};

struct Situation {
  std::vector<double> physics;  // a vector of mj_getState
  Vec3 mocap;                   // where the actions have sent the hand
  Vec3 fixture, marker;         // their places in the model
  Episode episode;
  std::array<double, kObservationSize> observation = {};
  std::array<double, kInfoKeys.size()> info = {};
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_SITUATION_H_
