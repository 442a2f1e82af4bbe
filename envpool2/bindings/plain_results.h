// The quick way for a worker process to store what its Python envs return.
// _subprocess/writer.py takes over for results of any other form.
#ifndef ENVPOOL2_BINDINGS_PLAIN_RESULTS_H_
#define ENVPOOL2_BINDINGS_PLAIN_RESULTS_H_

#include "envpool2/bindings/python.h"

namespace ep2 {

void BindPlainResults(py::module_& module);

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_PLAIN_RESULTS_H_
