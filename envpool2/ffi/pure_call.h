// One XLA call of a pure env. The call's signature is the env's key, and its
// extras are a PureOperation.
//
//   Operation   Inputs                  Outputs
//
//   reset       seed, parameters        state, failed, view
//   step        state, action's fields  body, failed, columns but env_id
//   observe     state                   failed, view
//   reseed      state, seed             body
//   set_params  state, parameters       state
//   to_rows     state                   stored rows
//   from_rows   stored rows             state
//   get_fields  state, indices          fields
//   set_fields  state, indices, fields  body
//
// A state is its body and, if the task has any, its parameters, both as uint32.
// A seed is four uint32. "Parameters" are an array for each: bool to keep it,
// and uint32 for the halves of doubles. Every operand has a row for each env.
// field_operands.h explains the indices and the fields.
#ifndef ENVPOOL2_FFI_PURE_CALL_H_
#define ENVPOOL2_FFI_PURE_CALL_H_

#include "envpool2/ffi/call.h"

namespace ep2 {

// Trusts nothing about the call, which may come from a stored program.
void ExecutePure(const Call& call, InterruptCheck interrupted);

}  // namespace ep2

#endif  // ENVPOOL2_FFI_PURE_CALL_H_
