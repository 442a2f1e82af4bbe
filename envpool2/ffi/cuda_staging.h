// Runs a call whose operands are on a GPU, through pinned host memory.
#ifndef ENVPOOL2_FFI_CUDA_STAGING_H_
#define ENVPOOL2_FFI_CUDA_STAGING_H_

#include "envpool2/ffi/call.h"
#include "envpool2/ffi/cuda_driver.h"

namespace ep2 {

// Waits for the stream once, for the inputs. The outputs are left queued on it.
void ExecuteStaged(const Call& on_device, cuda::Stream stream);

}  // namespace ep2

#endif  // ENVPOOL2_FFI_CUDA_STAGING_H_
