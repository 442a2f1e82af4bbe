// One env of any task: the arm, its actions, its observation and its state.
#ifndef ENVPOOL2_ENVS_METAWORLD_ENV_H_
#define ENVPOOL2_ENVS_METAWORLD_ENV_H_

#include "envpool2/envs/metaworld/config.h"
#include "envpool2/envs/metaworld/situation.h"
#include "envpool2/generator.h"
#include "envpool2/objects.h"
#include "envpool2/sim/mujoco/env_model.h"

namespace ep2::metaworld {

class Env {
 public:
  using Config = metaworld::Config;

  explicit Env(const Config& config);

  void Reset(const Start& start);
  Outcome Advance(const Row& action);
  void Observe(const Row& fields) const;
  void Render(uint8_t* rgb) const;
  void Snapshot(Archive& archive);
  void Reseed(const ep2_seed& seed) { generator_.Seed(seed); }
  void SetParams(const double* values);
  void Refresh();
  void Inspect(const physics::Inspector& inspect);

 private:
  void Begin(const Draw& draw);
  const mjModel& ArrangedModel() const;
  World Enter(mjData& data) const;
  Moment Look(const World& world, float squeeze, const Range& seen);
  void ShowTarget(Vec3 target);
  physics::Posture Posture() const;

  const Config& config_;
  mutable physics::EnvModel model_;
  bool has_usual_params_ = true;
  Generator generator_;
  Situation now_;
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_ENV_H_
