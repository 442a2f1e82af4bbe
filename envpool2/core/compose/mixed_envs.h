// The slots of a pool of several tasks. Each call is cut where the task
// changes, and each part goes to that task's own slots.
#ifndef ENVPOOL2_CORE_COMPOSE_MIXED_ENVS_H_
#define ENVPOOL2_CORE_COMPOSE_MIXED_ENVS_H_

#include <memory>

#include "envpool2/core/compose/envs.h"
#include "envpool2/core/compose/mix_plan.h"

namespace ep2::compose {

// The plan must outlive them.
std::unique_ptr<Envs> MakeMixedEnvs(const MixPlan& plan);

}  // namespace ep2::compose

#endif  // ENVPOOL2_CORE_COMPOSE_MIXED_ENVS_H_
