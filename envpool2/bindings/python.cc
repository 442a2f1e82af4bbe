#include "envpool2/bindings/python.h"

#include <unistd.h>

#include <memory>
#include <utility>

#include "envpool2/field.h"

namespace ep2 {
namespace {

// NumPy's kind codes, in the order of ep2_dtype.
constexpr char kKinds[] = "biuiuiuffiuf";

}  // namespace

py::handle NumpyDtype(ep2_dtype dtype) {
  static PyObject* known[sizeof(kKinds)] = {};
  if (!known[dtype]) {
    const std::string code = kKinds[dtype] + std::to_string(ItemBytes(dtype));
    known[dtype] = py::dtype(code).release().ptr();
  }
  return known[dtype];
}

std::optional<ep2_dtype> DtypeOf(const py::array& array) {
  const py::dtype given = array.dtype();
  if (given.byteorder() == '>') return std::nullopt;
  for (int i = EP2_BOOL; i <= EP2_FLOAT16; ++i) {
    const auto dtype = static_cast<ep2_dtype>(i);
    if (given.kind() == kKinds[i] &&
        static_cast<size_t>(given.itemsize()) == ItemBytes(dtype)) {
      return dtype;
    }
  }
  return std::nullopt;
}

bool IsPlainArray(py::handle object) {
  constexpr int kNeeded =
      py::array::c_style | +py::detail::npy_api::NPY_ARRAY_ALIGNED_;
  return py::isinstance<py::array>(object) &&
         (py::reinterpret_borrow<py::array>(object).flags() & kNeeded) ==
             kNeeded;
}

void RetakeGil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Python ends a daemon thread by unwinding it, which would abort in our
    // destructors or run them without the GIL.
    while (true) pause();
  }
}

py::str DecodeMessage(const std::string& text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (!decoded) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

int Warn(const std::string& text, int stack_level) {
  // This format replaces what is not UTF-8.
  return PyErr_WarnFormat(PyExc_RuntimeWarning, stack_level, "%s",
                          text.c_str());
}

void WarnSoon(std::string text) {
  const auto warn = [](void* argument) {
    const std::unique_ptr<std::string> owned(
        static_cast<std::string*>(argument));
    return Warn(*owned, /*stack_level=*/1);
  };
  auto owned = std::make_unique<std::string>(std::move(text));
  if (Py_IsInitialized() && Py_AddPendingCall(warn, owned.get()) == 0)
    owned.release();
}

bool SignalHandlerRaised() {
  RetakeGil(PyGILState_GetThisThreadState());
  const bool raised = PyErr_CheckSignals() != 0;
  PyEval_SaveThread();
  return raised;
}

}  // namespace ep2
