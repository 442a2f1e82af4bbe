// What all bindings share: dtypes, the GIL, and the parts of the module.
#ifndef ENVPOOL2_BINDINGS_PYTHON_H_
#define ENVPOOL2_BINDINGS_PYTHON_H_

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <exception>
#include <optional>
#include <string>

#include "envpool2/abi.h"

namespace ep2 {

namespace py = pybind11;

// A borrowed reference that lives as long as the process.
py::handle NumpyDtype(ep2_dtype dtype);
std::optional<ep2_dtype> DtypeOf(const py::array& array);

// An aligned C-order array, which can be read through a plain pointer.
bool IsPlainArray(py::handle object);

// Retakes the GIL, or parks this thread if the interpreter is shutting down.
void RetakeGil(PyThreadState* state);

template <typename Body>
void WithoutGil(Body body) {
  std::exception_ptr thrown;
  PyThreadState* state = PyEval_SaveThread();
  try {
    body();
  } catch (...) {
    thrown = std::current_exception();
  }
  RetakeGil(state);
  if (thrown) std::rethrow_exception(thrown);
}

// An InterruptCheck for use inside WithoutGil. It leaves the handler's
// exception set, for the caller to raise.
bool SignalHandlerRaised();

// A simulator's message need not be valid UTF-8.
py::str DecodeMessage(const std::string& text);

// Gives a RuntimeWarning. Returns -1, with the exception set, if it is an
// error.
int Warn(const std::string& text, int stack_level);
// The same, once the main thread next runs Python. It needs no GIL.
void WarnSoon(std::string text);

void BindTasks(py::module_& module);
void BindCompose(py::module_& module);
void BindPool(py::module_& module);
void BindXla(py::module_& module);
void BindPure(py::module_& module);
void BindPlainResults(py::module_& module);

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_PYTHON_H_
