// What the core must know of a task that is made of other tasks, beyond the
// ABI. core/compose has the tasks of this kind.
#ifndef ENVPOOL2_CORE_TASK_COMPOSITION_H_
#define ENVPOOL2_CORE_TASK_COMPOSITION_H_

#include <cstdint>
#include <vector>

#include "envpool2/abi.h"

namespace ep2 {

class AgentTable;

// The core counts one step for each live row after an advance. A task that
// takes more adds the others itself, and stops at the limit.
struct StepCounts {
  int32_t* elapsed;  // of each row
  int32_t limit;
};

class Composition {
 public:
  // Takes the place of the ABI's advance.
  virtual void Advance(void* envs, const ep2_tile& tile,
                       const ep2_advance_args& args,
                       StepCounts steps) const = 0;

  // Null unless the task has agents.
  virtual AgentTable* AgentsOf(void* envs) const = 0;

  // The rest is for a pool of several tasks.

  // For each task, the env after its last one.
  virtual std::vector<int32_t> TaskEnds() const { return {}; }
  // Null: those of the spec.
  virtual const double* ParamDefaults(int32_t /*env*/) const { return nullptr; }
  // Throws if the snapshot, from `row` of a call, is not for this env.
  virtual void CheckSnapshot(int32_t /*env*/, int32_t /*row*/,
                             const uint8_t* /*snapshot*/) const {}

 protected:
  ~Composition() = default;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_TASK_COMPOSITION_H_
