// The options of a pool, and what its envs share.
#ifndef ENVPOOL2_ENVS_METAWORLD_CONFIG_H_
#define ENVPOOL2_ENVS_METAWORLD_CONFIG_H_

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "envpool2/envs/metaworld/situation.h"
#include "envpool2/envs/metaworld/stepper.h"
#include "envpool2/envs/metaworld/task.h"
#include "envpool2/sim/mujoco/derived_fields.h"
#include "envpool2/sim/mujoco/params.h"
#include "envpool2/sim/mujoco/pixels.h"
#include "envpool2/sim/mujoco/workspaces.h"
#include "envpool2/spec.h"

namespace ep2::metaworld {

class Config {
 public:
  explicit Config(Spec& spec);

  physics::Workspaces<physics::Data>::Loan BorrowData() const;

  // With the usual parameters, a start depends on its goal alone. It takes the
  // physics of 50 steps, so each is kept. Null if it is not known yet.
  const Situation* KnownStart(int goal) const;
  void KeepStart(int goal, const Situation& start) const;

  const Task& task;
  std::vector<Draw> goals;
  bool hides_goal, ends_at_success;
  std::vector<double> one_hot;  // empty without that option
  physics::Model model;
  // Empty with extra parameters, which may change more than it allows for.
  std::optional<Stepper> stepper;
  int fixture, marker;                    // a body and a site, or -1
  std::optional<physics::Pixels> pixels;  // never empty
  physics::Params params;

 private:
  std::unique_ptr<const physics::DerivedFields> derived_;
  mutable physics::Workspaces<physics::Data> workspaces_;
  mutable std::mutex starts_mutex_;
  // An entry is set once, and never changed.
  mutable std::vector<std::unique_ptr<const Situation>> starts_;
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_CONFIG_H_
