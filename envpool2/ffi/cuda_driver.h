// The few functions of the CUDA driver that staging needs, loaded on first use
// so that the build needs no toolkit.
#ifndef ENVPOOL2_FFI_CUDA_DRIVER_H_
#define ENVPOOL2_FFI_CUDA_DRIVER_H_

#include <cstddef>
#include <cstdint>

namespace ep2::cuda {

using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using DevicePointer = uint64_t;

inline constexpr unsigned kEventWithoutTiming = 2;

[[noreturn]] void ThrowStatus(const char* function, int status);

// A driver function that throws unless it succeeds.
template <typename... Arguments>
struct Function {
  const char* name;
  int (*address)(Arguments...) = nullptr;

  void operator()(Arguments... arguments) const {
    if (const int status = address(arguments...)) ThrowStatus(name, status);
  }
};

struct Driver {
  // Throws if there is no driver.
  static const Driver& Get();

  Function<int, const char**> error_name{"cuGetErrorName"};
  Function<Stream, Context*> stream_context{"cuStreamGetCtx"};
  Function<Context> push_context{"cuCtxPushCurrent_v2"};
  Function<Context*> pop_context{"cuCtxPopCurrent_v2"};
  Function<void**, size_t, unsigned> allocate_pinned{"cuMemHostAlloc"};
  Function<void*, DevicePointer, size_t, Stream> download{
      "cuMemcpyDtoHAsync_v2"};
  Function<DevicePointer, const void*, size_t, Stream> upload{
      "cuMemcpyHtoDAsync_v2"};
  Function<Stream> synchronize{"cuStreamSynchronize"};
  Function<Event*, unsigned> create_event{"cuEventCreate"};
  Function<Event, Stream> record_event{"cuEventRecord"};
  Function<Stream, Event, unsigned> wait_for_event{"cuStreamWaitEvent"};
};

}  // namespace ep2::cuda

#endif  // ENVPOOL2_FFI_CUDA_DRIVER_H_
