// One env of MuJoCo-v0: a user's model, with no reward and no end.
#ifndef ENVPOOL2_ENVS_ROBOT_ENV_H_
#define ENVPOOL2_ENVS_ROBOT_ENV_H_

#include <memory>
#include <vector>

#include "envpool2/envs/robot/simulator.h"
#include "envpool2/objects.h"
#include "envpool2/sim/mujoco/derived_fields.h"
#include "envpool2/sim/mujoco/env_model.h"
#include "envpool2/sim/mujoco/params.h"

namespace ep2::robot {

class Env {
 public:
  struct Config {
    explicit Config(Spec& spec);

    // Puts `data` in the state that episodes start from.
    void ResetData(const mjModel& own, mjData& data) const;

    physics::Model model;
    int frame_skip;
    int keyframe;  // -1: none
    physics::Pixels pixels;
    Simulator simulator;
    physics::Params params;
    std::vector<Simulator::Place> state;
    // An env's numbers after a reset, if it has the shared model.
    std::vector<double> start;
    std::unique_ptr<const physics::DerivedFields> derived;
  };

  explicit Env(const Config& config);

  void Reset(const Start& start);
  Outcome Advance(const Row& action);
  void Observe(const Row& fields) const;
  void Render(uint8_t* rgb) const;
  void Snapshot(Archive& archive);
  void Refresh();
  // Nothing is random.
  void Reseed(const ep2_seed&) {}
  void SetParams(const double* values);
  void Inspect(const physics::Inspector& inspect) const;

  // With the SIMD engine, Advance is the first three, and Refresh is Enter and
  // Leave.
  void SetControls(const Row& action);
  void Enter(physics::simd::Lane lane);
  void Leave(physics::simd::Lane lane, int steps);
  void Prefetch(const physics::simd::Lanes& lanes) const;

 private:
  void Step(int steps);

  const Config& config_;
  physics::EnvModel model_;
  physics::Data own_data_;
  std::vector<double> values_;
};

// Steps a tile's envs together, if the SIMD engine is in force.
class Envs : public Objects<Env> {
 public:
  Envs(const Config& config, const ep2_spec& spec, int32_t num_envs)
      : Objects(config, spec, num_envs),
        config_(config),
        actions_{spec.action} {}

  void Advance(const ep2_tile& tile, const ep2_advance_args& args);
  void Refresh(const ep2_tile& tile);

 private:
  void StepInLanes(const ep2_tile& tile, const physics::simd::RowList& rows,
                   int steps);

  const Config& config_;
  const RowFormat actions_;
};

}  // namespace ep2::robot

#endif  // ENVPOOL2_ENVS_ROBOT_ENV_H_
