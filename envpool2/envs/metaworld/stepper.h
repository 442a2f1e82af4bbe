// mj_step, to the same bits, without the work that cannot change the state.
//
// Most geoms of a model are only drawn, and most bodies are far from anything
// that they could touch. MuJoCo's search for contacts is made for many more
// bodies, and costs more than testing the few possible pairs here.
#ifndef ENVPOOL2_ENVS_METAWORLD_STEPPER_H_
#define ENVPOOL2_ENVS_METAWORLD_STEPPER_H_

#include <mujoco/mujoco.h>

#include <vector>

namespace ep2::metaworld {

class Stepper {
 public:
  explicit Stepper(const mjModel& model);

  // `model` is the first one, or a copy with other real numbers. Afterwards
  // only the state in `data` is valid, and no pose.
  void Run(const mjModel& model, mjData& data, int steps) const;

 private:
  struct Search;

  // A geom that moves, and the places in `solids_` of those that it may touch.
  struct Mover {
    int place;
    std::vector<int> others;
  };

  std::vector<int> solids_;  // the geoms that collide
  std::vector<Mover> movers_;
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_STEPPER_H_
