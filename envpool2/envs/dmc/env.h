// One env of any task of the suite.
#ifndef ENVPOOL2_ENVS_DMC_ENV_H_
#define ENVPOOL2_ENVS_DMC_ENV_H_

#include <memory>
#include <vector>

#include "envpool2/envs/dmc/legacy_random.h"
#include "envpool2/envs/dmc/registration.h"
#include "envpool2/envs/dmc/rules.h"
#include "envpool2/envs/dmc/simulation.h"
#include "envpool2/objects.h"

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
    std::vector<physics::ViewField> fields;
    size_t view_size;
  };

  explicit Env(const Config& config);

  void Reset(const Start& start);
  Outcome Advance(const Row& action);
  void Observe(const Row& fields) const;
  void Snapshot(Archive& archive);
  void Reseed(const ep2_seed& seed);
  void SetParams(const double* values);

 private:
  void Look();

  const Config& config_;
  Simulation simulation_;
  LegacyRandom random_;
  std::vector<double> scene_;
  // Kept, because forces belong to the step before the state.
  std::vector<double> view_;
  // Work left to the next step, so that a restore costs no more than a copy.
  bool arranged_ = false, prepared_ = false;
};

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_ENV_H_
