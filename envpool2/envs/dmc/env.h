// One env of any task of the suite.
#ifndef ENVPOOL2_ENVS_DMC_ENV_H_
#define ENVPOOL2_ENVS_DMC_ENV_H_

#include <memory>
#include <vector>

#include "envpool2/envs/dmc/legacy_random.h"
#include "envpool2/envs/dmc/rules.h"
#include "envpool2/envs/dmc/simulation.h"
#include "envpool2/objects.h"

namespace ep2::dmc {

class Env {
 public:
  struct Config {
    Config(Spec& spec, const Recipe& recipe);

    physics::Model model;
    int substeps;
    int frame_skip;
    std::unique_ptr<const Rules> rules;
    std::vector<physics::ViewField> fields;
    size_t state_size, view_size;
  };

  explicit Env(const Config& config);

  void Reset(const Start& start);
  Outcome Advance(const Row& action);
  void Observe(const Row& fields) const;
  void Save(uint8_t* bytes) const;
  void Load(const uint8_t* bytes);
  void SetParams(const double* values);

 private:
  std::vector<double> State() const;
  void SetState(const std::vector<double>& state);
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
