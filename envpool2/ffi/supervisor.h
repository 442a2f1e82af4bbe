// Decides whether a call runs, and when an error or an interrupt ends the
// computation that it is part of.
#ifndef ENVPOOL2_FFI_SUPERVISOR_H_
#define ENVPOOL2_FFI_SUPERVISOR_H_

#include <string>

#include "envpool2/ffi/call.h"

namespace ep2 {

// What the calls need of the interpreter. Each runs on the thread of a call.
struct Interpreter {
  // Before each call, and now and then within a long one. Returns true to
  // interrupt this thread's computation.
  bool (*poll_signals)(bool computation_begins);
  // At a computation's first call: whether an interrupt found it still queued.
  bool (*was_interrupted_in_queue)(const Launch& launch);
  void (*warn)(std::string text);
  // Is told of each failure, since nobody may ever read the failed results.
  void (*report)(std::string text, bool on_several_devices);
};

// Must come before any call.
void SetInterpreter(const Interpreter& interpreter);

// From now on, all pools act as if HandleIssuer::BeginClosing had been called.
void BeginExit();

// Executes the call, or throws to end its computation. If that is not safe yet,
// as computation.h explains, the call instead gives NaN and true, and leaves
// the error for the pool's next call.
void Supervise(const Call& call);

}  // namespace ep2

#endif  // ENVPOOL2_FFI_SUPERVISOR_H_
