// Lets a signal end XLA computations, if its Python handler raises.
//
// Python runs handlers on the main thread only, and tells nobody how they
// ended. There are three places where that thread can be:
// - Inside the computation, which XLA runs on its caller if it looks cheap. The
//   calls then run the handlers themselves.
// - In Python, or in a wait that runs handlers. Our C handler, which sits in
//   front of Python's, trips a spare signal instead, whose Python handler is
//   the relay. That runs the user's handler, and so sees it raise.
// - In a wait that runs none, such as np.asarray of a result. Only Python's
//   default handler of SIGINT can be known to raise without running it.
// signal.getsignal shows none of this. signal.signal removes our C handler, so
// the calls keep putting it back.
#ifndef ENVPOOL2_BINDINGS_SIGNALS_H_
#define ENVPOOL2_BINDINGS_SIGNALS_H_

#include "envpool2/bindings/python.h"
#include "envpool2/ffi/call.h"

namespace ep2 {

// For Interpreter. The caller does not hold the GIL.
bool PollSignals(bool computation_begins);
bool WasInterruptedInQueue(const Launch& launch);

void BindSignals(py::module_& module);

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_SIGNALS_H_
