// Converts options between Python's objects and the ABI's values.
#ifndef ENVPOOL2_BINDINGS_OPTIONS_H_
#define ENVPOOL2_BINDINGS_OPTIONS_H_

#include "envpool2/abi.h"
#include "envpool2/bindings/python.h"
#include "envpool2/option_value.h"

namespace ep2 {

// A dict of options by name. Arrays and tuples become lists, and an object of
// any other type a value that every option refuses.
OptionValue OptionsFromPython(const py::dict& options);

// Lists become tuples.
py::object OptionToPython(const ep2_option& option);
py::dict OptionsToPython(ep2_options options);

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_OPTIONS_H_
