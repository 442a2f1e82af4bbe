#include "envpool2/bindings/signals.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <memory>
#include <utility>

#include "envpool2/core/threads/interrupt.h"
#include "envpool2/ffi/computation.h"

namespace ep2 {
namespace {

using Handler = void (*)(int);

constexpr int kRelayed[] = {SIGINT, SIGTERM, SIGALRM};
constexpr int64_t kPollMilliseconds = 20;
// A computation that ends this soon after a signal keeps its results.
constexpr int64_t kGraceMilliseconds = 200;

// Set once, on the main thread, with `python_handler` last.
int spare_signal = 0;
pthread_t main_thread;
PyThreadState* main_state = nullptr;
PyObject* wind_down = nullptr;
std::atomic<Handler> python_handler{nullptr};

std::atomic<uint32_t> unrelayed{0};   // a bit for each signal
std::atomic<int64_t> sigint_time{0};  // 0 once it has been looked into

// These need the GIL.
bool inside_call = false;
py::error_already_set* raised_inside_call = nullptr;
// Tells if a device is still at work on what an interrupt found queued. It is
// null most of the time, which may be read without the GIL.
std::atomic<PyObject*> is_behind{nullptr};

bool HasPythonHandler(int number, struct sigaction* action) {
  return sigaction(number, nullptr, action) == 0 &&
         action->sa_handler == python_handler;
}

void OnSignal(int number) {
  const int saved_errno = errno;
  struct sigaction spare;
  if (HasPythonHandler(spare_signal, &spare)) {
    int64_t none = 0;
    if (number == SIGINT)
      sigint_time.compare_exchange_strong(none, CoarseMilliseconds());
    unrelayed |= 1u << number;
    number = spare_signal;
  }
  python_handler.load()(number);
  errno = saved_errno;
}

// Another library's C handler stays in front, since it may call ours.
void Intercept(int number) {
  struct sigaction action, replaced;
  if (!HasPythonHandler(number, &action)) return;
  action.sa_handler = OnSignal;
  sigaction(number, &action, &replaced);
  if (replaced.sa_handler != python_handler && replaced.sa_handler != OnSignal)
    sigaction(number, &replaced, nullptr);  // It changed in between.
}

void Relay(int, py::handle) {
  sigint_time = 0;
  const uint32_t arrived = unrelayed.exchange(0);
  for (int number : kRelayed) {
    if (arrived & 1u << number) PyErr_SetInterruptEx(number);
  }
  if (PyErr_CheckSignals() == 0) return Computation::InterruptAll(false);
  const py::error_already_set raised;
  PyObject* result = PyObject_CallFunction(wind_down, "i", int{inside_call});
  Computation::InterruptAll(false);
  if (!result) throw py::error_already_set();  // as by a second Ctrl-C
  Py_DECREF(result);
  throw raised;
}

int RaiseWhatIsDue(void* = nullptr) {
  const std::unique_ptr<py::error_already_set> raised(
      std::exchange(raised_inside_call, nullptr));
  if (!raised) return PyErr_CheckSignals();
  raised->restore();
  return -1;
}

// From Python 3.12 on, another thread's can only be set along with all others.
void SetMainTraceFunction(Py_tracefunc function) {
#if PY_VERSION_HEX >= 0x030C0000
  PyEval_SetTraceAllThreads(function, nullptr);
#else
  if (_PyEval_SetTrace(main_state, function, nullptr) < 0) PyErr_Clear();
#endif
}

int TraceOnce(PyObject*, PyFrameObject*, int, PyObject*) {
  if (PyThreadState_Get() != main_state) return 0;
  SetMainTraceFunction(nullptr);
  return RaiseWhatIsDue();
}

// JAX raises an error of its own for the interrupted computation, which would
// pass the user's `except KeyboardInterrupt` before Python next looks at
// signals. Only a trace function can replace an exception on its way.
void RaiseAtNextEvent() {
  for (PyThreadState* state = PyInterpreterState_ThreadHead(main_state->interp);
       state; state = PyThreadState_Next(state)) {
    // A debugger's must stay.
    if (state->c_tracefunc && state->c_tracefunc != TraceOnce) return;
  }
  SetMainTraceFunction(TraceOnce);
}

bool HandlerRaisesInsideCall() {
  RetakeGil(main_state);
  // A host call that a handler has made may have an exception under way.
  if (!raised_inside_call && !PyErr_Occurred()) {
    const bool outer = std::exchange(inside_call, true);
    if (PyErr_CheckSignals() != 0) {
      raised_inside_call = new py::error_already_set;
      RaiseAtNextEvent();
      Py_AddPendingCall(RaiseWhatIsDue, nullptr);
    }
    inside_call = outer;
  }
  const bool raised = raised_inside_call;
  PyEval_SaveThread();
  return raised;
}

// For one of XLA's threads.
template <typename Body>
void WithGil(Body body) {
  if (!Py_IsInitialized()) return;
  PyGILState_STATE before;
  try {
    before = PyGILState_Ensure();
  } catch (...) {
    while (true) pause();  // See RetakeGil.
  }
  try {
    body();
  } catch (const py::error_already_set&) {
    // The interpreter is shutting down.
  }
  PyGILState_Release(before);
}

// For a SIGINT that the main thread has not got to.
void InterruptIfHandlerIsDefault() {
  const auto signal = py::module_::import("_signal");
  const bool is_default =
      signal.attr("getsignal")(SIGINT).is(signal.attr("default_int_handler"));
  if (is_default && unrelayed & 1u << SIGINT) {
    Computation::InterruptAll(true);  // until the relay has run
    RaiseAtNextEvent();
  }
}

// Runs on the main thread. Without a spare signal, nothing is intercepted.
int InstallRelay(void*) try {
  const auto signal = py::module_::import("signal");
  struct sigaction action;
  for (int number = NSIG - 1; number > 32; --number) {
    if (sigaction(number, nullptr, &action) || action.sa_handler != SIG_DFL)
      continue;
    signal.attr("signal")(number, py::cpp_function(Relay));
    sigaction(number, nullptr, &action);
    spare_signal = number;
    main_thread = pthread_self();
    main_state = PyThreadState_Get();
    python_handler = action.sa_handler;
    break;
  }
  return 0;
} catch (py::error_already_set& error) {
  error.restore();
  return -1;
}

}  // namespace

bool PollSignals(bool computation_begins) {
  if (!python_handler) return false;
  thread_local struct {
    int64_t poll = 0, handlers = 0;
  } next;
  const int64_t now = CoarseMilliseconds();
  if (computation_begins) {
    Intercept(SIGINT);  // A notebook sets its handler anew for each cell.
    next.handlers = now + kGraceMilliseconds;
  }
  if (now < next.poll) return false;
  next.poll = now + kPollMilliseconds;
  for (int number : kRelayed) Intercept(number);

  if (pthread_equal(pthread_self(), main_thread)) {
    if (now < next.handlers) return false;
    next.handlers = now + kInterruptPeriod.count();
    return HandlerRaisesInsideCall();
  }
  int64_t since = sigint_time;
  if (since != 0 && now >= since + kGraceMilliseconds &&
      sigint_time.compare_exchange_strong(since, 0)) {
    WithGil(InterruptIfHandlerIsDefault);
  }
  return false;
}

bool WasInterruptedInQueue(const Launch& launch) {
  // What runs on its caller's thread was never queued.
  if (!is_behind || PyGILState_GetThisThreadState()) return false;
  bool was = false;
  WithGil([&] {
    if (const auto ask = py::reinterpret_borrow<py::object>(is_behind.load()))
      was = ask(launch.device, launch.devices).is(py::bool_(true));
  });
  return was;
}

void BindSignals(py::module_& module) {
  module.attr("GRACE_SECONDS") = kGraceMilliseconds / 1000.0;
  module.def("relay_signals", [](py::function after_handler_raised) {
    if (wind_down) return;
    wind_down = after_handler_raised.release().ptr();
    Py_AddPendingCall(InstallRelay, nullptr);
    if (Py_MakePendingCalls() < 0) throw py::error_already_set();
  });
  module.def("interrupt_begun", [](double seconds) {
    Computation::InterruptBegun(std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(seconds)));
  });
  module.def("interrupt_all", [] { Computation::InterruptAll(true); });
  module.def("interrupt_queued", [](py::object ask) {
    PyObject* given = ask.is_none() ? nullptr : ask.release().ptr();
    py::handle(is_behind.exchange(given)).dec_ref();
  });
  module.def("any_condemned", Computation::AnyCondemned);
  module.def("forget_condemned", Computation::ForgetCondemned);
}

}  // namespace ep2
