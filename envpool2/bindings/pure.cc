// Lets Python make pure envs.
#include <pybind11/stl.h>

#include <memory>
#include <utility>
#include <vector>

#include "envpool2/bindings/python.h"
#include "envpool2/core/error.h"
#include "envpool2/core/pure/pure_env.h"

namespace ep2 {
namespace {

const PureTask& MakePure(uint64_t key, std::shared_ptr<Task> task,
                         int num_threads, int32_t max_episode_steps,
                         Autoreset autoreset, uint64_t options_digest,
                         std::vector<uint64_t> format_1_digests) {
  PoolSettings settings;
  settings.num_threads = num_threads;
  settings.max_episode_steps = max_episode_steps;
  settings.autoreset = autoreset;
  settings.options_digest = options_digest;
  settings.format_1_digests = std::move(format_1_digests);
  return PureEnv::Make(key, std::move(task), settings).pure();
}

void CheckRows(const PureTask& pure,
               const py::array_t<uint8_t, py::array::c_style>& rows) {
  if (rows.ndim() != 2) Throw(Fault::kValue, "expected a list of rows");
  std::vector<uint8_t> upgraded;
  pure.format.Accept(rows.data(), rows.shape(1), rows.shape(0), upgraded);
}

}  // namespace

void BindPure(py::module_& module) {
  py::enum_<PureOperation>(module, "PureOperation")
      .value("reset", PureOperation::kReset)
      .value("step", PureOperation::kStep)
      .value("observe", PureOperation::kObserve)
      .value("reseed", PureOperation::kReseed)
      .value("set_params", PureOperation::kSetParams)
      .value("to_rows", PureOperation::kToRows)
      .value("from_rows", PureOperation::kFromRows)
      .value("get_fields", PureOperation::kGetFields)
      .value("set_fields", PureOperation::kSetFields);
  py::class_<PureTask>(module, "PureTask")
      .def_readonly("body_bytes", &PureTask::body_bytes)
      .def_readonly("params_bytes", &PureTask::params_bytes)
      .def("check_rows", CheckRows);
  module.def("make_pure", MakePure, py::return_value_policy::reference);
}

}  // namespace ep2
