// The entry points that XLA calls.
#ifndef ENVPOOL2_FFI_HANDLERS_H_
#define ENVPOOL2_FFI_HANDLERS_H_

#include "envpool2/ffi/call.h"

namespace ep2 {

// Each is the address of an XLA_FFI_Handler.
void* CpuHandler(Operation operation);
void* CudaHandler(Operation operation);

}  // namespace ep2

#endif  // ENVPOOL2_FFI_HANDLERS_H_
