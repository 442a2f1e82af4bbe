// One env of any of Gymnasium's MuJoCo tasks.
#ifndef ENVPOOL2_ENVS_MUJOCO_ENV_H_
#define ENVPOOL2_ENVS_MUJOCO_ENV_H_

#include <memory>
#include <optional>
#include <vector>

#include "envpool2/envs/mujoco/registration.h"
#include "envpool2/envs/mujoco/rules.h"
#include "envpool2/envs/mujoco/team.h"
#include "envpool2/objects.h"
#include "envpool2/sim/mujoco/derived_fields.h"
#include "envpool2/sim/mujoco/env_model.h"
#include "envpool2/sim/mujoco/model.h"
#include "envpool2/sim/mujoco/simd/engine.h"
#include "envpool2/sim/mujoco/view.h"
#include "envpool2/sim/mujoco/workspaces.h"

namespace ep2::mujoco {

class Env {
 public:
  using Workspaces = physics::Workspaces<physics::Data>;

  struct Config {
    Config(Spec& spec, const Recipe& recipe, int version,
           const std::optional<Scenario>& scenario);

    physics::Model model;
    int frame_skip;
    double step_seconds;
    // If not, each env has an mjData of its own, and there are no snapshots.
    bool plain_state;
    std::unique_ptr<const Rules> rules;
    std::optional<Team> team;  // if several agents share the robot
    bool reads_contact_forces;
    ep2_dtype action_dtype;
    std::optional<physics::Pixels> pixels;  // never empty
    std::vector<physics::ViewField> fields;
    size_t state_size, remembered_size, view_size;
    physics::Params params;
    // Null if libmujoco steps.
    std::unique_ptr<const physics::simd::Engine> engine;
    // The model's default state, if a reset needs nothing else of MuJoCo.
    std::vector<double> plain_start;
    std::unique_ptr<const physics::DerivedFields> derived;

    Workspaces::Loan BorrowData() const;
    // Writes all that a reset gives.
    void Look(const mjModel& model, const mjData& data, View& view) const;

   private:
    void DeclareFields(Spec& spec);
    void DeclareEngine(Spec& spec);

    mutable Workspaces workspaces_;
  };

  explicit Env(const Config& config);

  void Reset(const Start& start);
  Outcome Advance(const float* controls);
  void Observe(const Row& fields) const;
  void Render(uint8_t* rgb) const;
  void Snapshot(Archive& archive);
  void Reseed(const ep2_seed& seed);
  void SetParams(const double* values);
  void Refresh();
  void Inspect(const physics::Inspector& inspect) const;

  // The two halves of Advance, before and after the SIMD engine's step.
  void Enter(physics::simd::Lane lane, const float* controls);
  Outcome Leave(physics::simd::Lane lane, const float* controls);
  void Prefetch(const physics::simd::Lanes& lanes) const;

 private:
  Outcome Score(const mjData& data, const float* controls);
  void Remember(const mjData& data);

  const Config& config_;
  physics::EnvModel model_;
  physics::Data own_data_;
  Pcg64 generator_;
  // MuJoCo's derived values lag its state by part of a step. They cannot be
  // computed from it, so the ones that are read are kept too.
  std::vector<double> state_, remembered_, view_;
};

// Steps a tile's envs together, if the SIMD engine is in force.
class Envs : public Objects<Env> {
 public:
  Envs(const Config& config, const ep2_spec& spec, int32_t num_envs)
      : Objects(config, spec, num_envs), config_(config) {}

  void Advance(const ep2_tile& tile, const ep2_advance_args& args);

 private:
  // The action is the robot's controls.
  void AdvanceRobots(const ep2_tile& tile, const ep2_advance_args& args);

  const Config& config_;
};

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_ENV_H_
