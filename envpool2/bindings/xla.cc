// Hands Python the XLA handlers and handles, and runs calls for host callbacks.
#include <pybind11/stl.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/bindings/host_pool.h"
#include "envpool2/bindings/python.h"
#include "envpool2/bindings/signals.h"
#include "envpool2/core/error.h"
#include "envpool2/ffi/call.h"
#include "envpool2/ffi/computation.h"
#include "envpool2/ffi/handlers.h"
#include "envpool2/ffi/handles.h"
#include "envpool2/ffi/supervisor.h"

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
                     const std::vector<py::array>& outputs, int32_t device,
                     int32_t devices) {
  const Call call{operation,
                  signature,
                  extras,
                  OperandsOf(inputs),
                  OperandsOf(outputs),
                  {Launch::kUnknownId, device, devices}};
  try {
    WithoutGil([&call] { Supervise(call); });
  } catch (const Error& error) {
    if (error.fault() != Fault::kInterrupt) throw;
    Throw(Fault::kRuntime, error.what());  // No handler's exception is set.
  }
}

// Logs the failure once the main thread next runs Python.
void Report(std::string text, bool on_several_devices) {
  // A computation that runs on its caller's thread raises there.
  if (!Py_IsInitialized() ||
      (!on_several_devices && PyGILState_GetThisThreadState()))
    return;
  const auto log = [](void* argument) {
    const std::unique_ptr<std::string> cause(
        static_cast<std::string*>(argument));
    try {
      // Not logger.error(), which blames the code that a pending call has
      // interrupted, and that may have no line number.
      const auto logging = py::module_::import("logging");
      const py::object logger = logging.attr("getLogger")("envpool2");
      const py::object level = logging.attr("ERROR");
      if (!py::bool_(logger.attr("isEnabledFor")(level))) return 0;
      logger.attr("handle")(logger.attr("makeRecord")(
          "envpool2", level, "envpool2", 0,
          "envpool2: a computation has failed: %s",
          py::make_tuple(DecodeMessage(*cause)), py::none()));
      return 0;
    } catch (py::error_already_set& error) {
      error.restore();
      return -1;
    }
  };
  auto cause = std::make_unique<std::string>(std::move(text));
  if (Py_AddPendingCall(log, cause.get()) == 0) cause.release();
}

void RaiseDeferred(HandleIssuer& issuer) {
  try {
    issuer.ThrowDeferred();
  } catch (const Error&) {
    Computation::ForgetFailed();
    throw;
  }
}

py::array IssueHandle(HandleIssuer& issuer, bool strict) {
  const size_t rows = issuer.pool().num_envs();
  py::array_t<uint32_t> handle({rows, kHandleWords});
  issuer.Issue(strict, reinterpret_cast<HandleRow*>(handle.mutable_data()));
  return handle;
}

}  // namespace

void BindXla(py::module_& module) {
  SetInterpreter({PollSignals, WasInterruptedInQueue, WarnSoon, Report});
  BindSignals(module);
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
  module.attr("PACKED_RESULTS") = +kPackedResults;

  py::class_<HandleIssuer, std::shared_ptr<HandleIssuer>>(module,
                                                          "HandleIssuer")
      .def(py::init(
          [](const HostPool& host) { return HandleIssuer::For(host.pool()); }))
      .def("issue", IssueHandle)
      .def("raise_deferred", RaiseDeferred)
      .def("begin_closing", &HandleIssuer::BeginClosing)
      .def("calls", &HandleIssuer::calls);

  module.def("cpu_handler", [](Operation operation) {
    return py::capsule(CpuHandler(operation));
  });
  module.def("cuda_handler", [](Operation operation) {
    return py::capsule(CudaHandler(operation));
  });
  module.def("execute", ExecuteOnArrays, py::arg("operation"),
             py::arg("signature"), py::arg("extras"), py::arg("inputs"),
             py::arg("outputs"), py::arg("device") = 0, py::arg("devices") = 1);
  module.def("begin_exit", BeginExit);
}

}  // namespace ep2
