// Hands Python the XLA handlers and handles, and runs calls for host callbacks.
#include <pybind11/stl.h>

#include <vector>

#include "envpool2/bindings/host_pool.h"
#include "envpool2/bindings/python.h"
#include "envpool2/core/error.h"
#include "envpool2/ffi/call.h"
#include "envpool2/ffi/handlers.h"
#include "envpool2/ffi/handles.h"

namespace ep2 {
namespace {

std::vector<Operand> OperandsOf(const std::vector<py::array>& arrays) {
  std::vector<Operand> operands;
  for (const py::array& array : arrays) {
    const std::optional<ep2_dtype> dtype = DtypeOf(array);
    if (!dtype || !IsPlainArray(array)) {
      Throw(Fault::kType, "an operand is not a plain array");
    }
    operands.push_back({const_cast<void*>(array.data()), *dtype,
                        static_cast<size_t>(array.size())});
  }
  return operands;
}

void ExecuteOnArrays(Operation operation, uint64_t signature, uint32_t extras,
                     const std::vector<py::array>& inputs,
                     const std::vector<py::array>& outputs) {
  const Call call{operation, signature, extras, OperandsOf(inputs),
                  OperandsOf(outputs)};
  WithoutGil([&call] { Execute(call); });
}

py::array IssueHandle(HandleIssuer& issuer, bool strict) {
  const size_t rows = issuer.pool().num_envs();
  py::array_t<uint32_t> handle({rows, kHandleWords});
  issuer.Issue(strict, reinterpret_cast<HandleRow*>(handle.mutable_data()));
  return handle;
}

}  // namespace

void BindXla(py::module_& module) {
  SetWarningHandler(WarnSoon);
  py::enum_<Operation>(module, "Operation")
      .value("reset", Operation::kReset)
      .value("step", Operation::kStep)
      .value("send", Operation::kSend)
      .value("recv", Operation::kRecv)
      .value("get_state", Operation::kGetState)
      .value("set_state", Operation::kSetState)
      .value("set_params", Operation::kSetParams)
      .value("pure", Operation::kPure)
      .value("get_fields", Operation::kGetFields)
      .value("set_fields", Operation::kSetFields);
  module.attr("HANDLE_WORDS") = kHandleWords;
  module.attr("HAS_ENV_ID") = +kHasEnvId;
  module.attr("HAS_MASK") = +kHasMask;
  module.attr("HAS_SEED") = +kHasSeed;
  module.attr("SEED_PLUS_ENV_NUMBER") = +kSeedPlusEnvNumber;

  py::class_<HandleIssuer, std::shared_ptr<HandleIssuer>>(module,
                                                          "HandleIssuer")
      .def(py::init(
          [](const HostPool& host) { return HandleIssuer::For(host.pool()); }))
      .def("issue", IssueHandle)
      .def("calls", &HandleIssuer::calls);

  module.def("cpu_handler", [](Operation operation) {
    return py::capsule(CpuHandler(operation));
  });
  module.def("cuda_handler", [](Operation operation) {
    return py::capsule(CudaHandler(operation));
  });
  module.def("execute", ExecuteOnArrays);
}

}  // namespace ep2
