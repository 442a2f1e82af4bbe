// The part of the module that makes pure envs.
#ifndef ENVPOOL2_BINDINGS_PURE_H_
#define ENVPOOL2_BINDINGS_PURE_H_

#include "envpool2/bindings/python.h"

namespace ep2 {

void BindPure(py::module_& module);

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_PURE_H_
