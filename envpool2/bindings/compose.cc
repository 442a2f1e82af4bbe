// Lets Python make tasks out of other tasks.
#include "envpool2/core/compose/compose.h"

#include <pybind11/stl.h>

#include <tuple>
#include <utility>
#include <vector>

#include "envpool2/bindings/python.h"
#include "envpool2/core/error.h"

namespace ep2 {
namespace {

using Integers = std::vector<int64_t>;

SharedTask Flatten(SharedTask task,
                   std::vector<std::tuple<int32_t, Integers, Integers>> given,
                   const py::dtype& dtype) {
  std::vector<FlatPiece> pieces;
  for (auto& [field, starts, counts] : given) {
    pieces.push_back({field, std::move(starts), std::move(counts)});
  }
  const std::optional<ep2_dtype> known = DtypeOf(py::array(dtype, Integers{0}));
  if (!known) Throw(Fault::kType, "an observation cannot have this dtype");
  return FlattenObservations(std::move(task), std::move(pieces), *known);
}

std::pair<SharedTask, size_t> Mix(
    const std::vector<std::pair<SharedTask, int32_t>>& given,
    int32_t num_envs) {
  std::vector<ListedTask> tasks;
  for (const auto& [task, limit] : given) tasks.push_back({task, limit});
  const MixedTasks mixed = MixTasks(std::move(tasks), num_envs);
  return {mixed.task, mixed.own_state_offset};
}

}  // namespace

void BindCompose(py::module_& module) {
  module.def("join_agents", &JoinAgents);
  module.def("repeat_actions", &RepeatActions);
  module.def("flatten_observations", &Flatten);
  module.def("stack_frames", &StackFrames);
  module.def("mix_tasks", &Mix);
}

}  // namespace ep2
