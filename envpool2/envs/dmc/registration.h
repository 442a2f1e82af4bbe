// Makes tasks known. Each file of tasks ends with a static RegisterTasks for
// each of its domains, so a new task needs no line anywhere else.
#ifndef ENVPOOL2_ENVS_DMC_REGISTRATION_H_
#define ENVPOOL2_ENVS_DMC_REGISTRATION_H_

#include <functional>
#include <memory>
#include <vector>

#include "envpool2/envs/dmc/rules.h"

namespace ep2::dmc {

using MakeRules = std::function<std::unique_ptr<Rules>(Setup)>;

template <typename TaskRules, typename... Arguments>
MakeRules Make(Arguments... arguments) {
  return [=](Setup setup) -> std::unique_ptr<Rules> {
    return std::make_unique<TaskRules>(setup, arguments...);
  };
}

// Names are those of suite.load, and give the ids: the task "run_pure_state" of
// the domain "humanoid" is HumanoidRunPureState-v1. Several files may have
// tasks of one domain.
struct DomainTasks {
  struct NamedRules {
    const char* name;
    MakeRules rules;
  };

  const char* domain;
  double time_limit;            // seconds
  double control_timestep = 0;  // 0: the model's own
  std::vector<NamedRules> tasks;
};

struct RegisterTasks {
  explicit RegisterTasks(const DomainTasks& domain);
};

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_REGISTRATION_H_
