// One env of any task of the suite.
#ifndef ENVPOOL2_ENVS_DMC_ENV_H_
#define ENVPOOL2_ENVS_DMC_ENV_H_

#include <memory>
#include <optional>
#include <vector>

#include "envpool2/envs/dmc/legacy_random.h"
#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"
#include "envpool2/envs/dmc/simulation.h"
#include "envpool2/objects.h"
#include "envpool2/sim/mujoco/derived_fields.h"
#include "envpool2/sim/mujoco/own_data.h"
#include "envpool2/sim/mujoco/simd/engine.h"
#include "envpool2/sim/mujoco/state.h"
#include "envpool2/sim/mujoco/workspaces.h"

namespace ep2::dmc {

// One task of a DomainTasks.
struct Recipe {
  double time_limit, control_timestep;
  MakeRules rules;
};

class Env {
 public:
  struct Config {
    Config(Spec& spec, const Recipe& recipe);

    physics::Model model;
    int substeps;
    int frame_skip;
    std::unique_ptr<const Rules> rules;
    std::optional<physics::Pixels> pixels;  // never empty
    std::vector<physics::ViewField> fields;
    size_t view_size;
    physics::Params params;
    // Null if libmujoco steps.
    std::unique_ptr<const physics::simd::Engine> engine;
    // Whether only an env with an mjData of its own keeps its scene arranged.
    bool scene_is_bulky;
    int64_t bytes_of_data;  // with such a scene
    std::unique_ptr<const physics::DerivedFields> derived;

    // For the envs that have none of their own.
    physics::Workspaces<physics::Data>::Loan BorrowData() const;

   private:
    mutable physics::Workspaces<physics::Data> workspaces_;
  };

  explicit Env(const Config& config);

  void Reset(const Start& start);
  Outcome Advance(const Row& action);
  void Observe(const Row& fields) const;
  void Render(uint8_t* rgb) const;
  void Snapshot(Archive& archive);
  void Reseed(const ep2_seed& seed);
  void SetParams(const double* values);
  void Refresh();
  void Inspect(const physics::Inspector& inspect);

  // With the SIMD engine, a step is these two for each frame.
  void Enter(physics::simd::Lane lane, const double* controls);
  Outcome Leave(physics::simd::Lane lane, const double* controls);
  void Prefetch(const physics::simd::Lanes& lanes) const;

  // With that engine, Reset leaves the settling steps to be taken between
  // Enter and LeaveSettled.
  void LeaveSettled(physics::simd::Lane lane);

 private:
  physics::StateArrays State();
  template <typename Body>
  void WithModel(Body body) const;
  template <typename Body>
  void InLibmujoco(Body body);
  void Arrange(physics::EnvModel& model) const;
  physics::Posture Posture() const;
  void Step(Simulation& simulation, int steps, const double* controls);
  void BeginEpisode(Simulation& simulation);
  Outcome Score(const mjModel& model, const mjData& data) const;
  void Look(const mjData& data);

  const Config& config_;
  mutable physics::EnvModel model_;
  // The state is in the first if there is one, and else in the second.
  physics::OwnData own_data_;
  std::vector<double> state_;
  std::vector<double> scene_;
  // Kept, because forces belong to the step before the state.
  std::vector<double> view_;
  // Work left to the next step or frame, so that a restore costs no more than
  // a copy.
  mutable bool arranged_ = false;
  bool prepared_ = false;
  // Last, since it is large and a step does not touch it.
  LegacyRandom random_;
};

// Steps a tile's envs together, if the SIMD engine is in force.
class Envs : public Objects<Env> {
 public:
  Envs(const Config& config, const ep2_spec& spec, int32_t num_envs)
      : Objects(config, spec, num_envs),
        config_(config),
        actions_{spec.action} {}

  void Reset(const ep2_tile& tile, const ep2_reset_args& args);
  void Advance(const ep2_tile& tile, const ep2_advance_args& args);

 private:
  const Config& config_;
  const RowFormat actions_;
};

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_ENV_H_
