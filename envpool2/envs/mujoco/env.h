// One env of any of Gymnasium's MuJoCo tasks.
#ifndef ENVPOOL2_ENVS_MUJOCO_ENV_H_
#define ENVPOOL2_ENVS_MUJOCO_ENV_H_

#include <memory>
#include <vector>

#include "envpool2/envs/mujoco/registration.h"
#include "envpool2/envs/mujoco/rules.h"
#include "envpool2/envs/mujoco/workspaces.h"
#include "envpool2/objects.h"
#include "envpool2/sim/mujoco/env_model.h"
#include "envpool2/sim/mujoco/model.h"
#include "envpool2/sim/mujoco/view.h"

namespace ep2::mujoco {

class Env {
 public:
  struct Config {
    Config(Spec& spec, const Recipe& recipe, int version);

    physics::Model model;
    int frame_skip;
    double step_seconds;
    // If not, each env has an mjData of its own, and there are no snapshots.
    bool plain_state;
    std::unique_ptr<const Rules> rules;
    std::vector<physics::ViewField> fields;
    size_t state_size, remembered_size, view_size;
    mutable Workspaces workspaces;

   private:
    void DeclareFields(Spec& spec);
  };

  explicit Env(const Config& config);

  void Reset(const Start& start);
  Outcome Advance(const Row& action);
  void Observe(const Row& fields) const;
  void Snapshot(Archive& archive);
  void Reseed(const ep2_seed& seed);
  void SetParams(const double* values);

 private:
  Workspaces::Loan Borrow() const;
  void Keep(const mjData& data);

  const Config& config_;
  physics::EnvModel model_;
  physics::Data own_data_;
  Pcg64 generator_;
  // MuJoCo's derived values lag its state by part of a step. They cannot be
  // computed from it, so the ones that are read are kept too.
  std::vector<double> state_, remembered_, view_;
};

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_ENV_H_
