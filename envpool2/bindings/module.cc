// envpool2._core: private to the package. Its types are in _core.pyi.
#include <new>

#include "envpool2/bindings/python.h"
#include "envpool2/core/error.h"

namespace ep2 {
namespace {

PyObject* refused_error = nullptr;

// The first release raised a RuntimeError for these.
void AddRefusedError(py::module_& module) {
  const py::tuple bases = py::make_tuple(py::handle(PyExc_ValueError),
                                         py::handle(PyExc_RuntimeError));
  refused_error =
      PyErr_NewException("envpool2._core.RefusedError", bases.ptr(), nullptr);
  if (!refused_error) throw py::error_already_set();
  module.attr("RefusedError") = py::handle(refused_error);
}

PyObject* ExceptionFor(Fault fault) {
  switch (fault) {
    case Fault::kValue:
      return PyExc_ValueError;
    case Fault::kType:
      return PyExc_TypeError;
    case Fault::kIndex:
      return PyExc_IndexError;
    case Fault::kMemory:
      return PyExc_MemoryError;
    case Fault::kRefused:
      return refused_error;
    default:
      return PyExc_RuntimeError;
  }
}

void Translate(std::exception_ptr thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // The signal handler's own exception is already set.
    if (error.fault() == Fault::kInterrupt) return;
    PyErr_SetObject(ExceptionFor(error.fault()),
                    DecodeMessage(error.what()).ptr());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(PyExc_MemoryError,
                    "the process is out of memory, address space or mappings");
  }
}

}  // namespace
}  // namespace ep2

PYBIND11_MODULE(_core, module) {
  pybind11::register_local_exception_translator(ep2::Translate);
  ep2::AddRefusedError(module);
  ep2::BindTasks(module);
  ep2::BindCompose(module);
  ep2::BindPool(module);
  ep2::BindXla(module);
  ep2::BindPure(module);
  ep2::BindPlainResults(module);
}
