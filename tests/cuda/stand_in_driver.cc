// Stands in for libcuda.so.1. A stream does nothing until it is synchronised,
// so a handler that fails to wait reads stale inputs or spoils its outputs.
//
// It also has XLA handlers for the CPU that hand their call, with a stream, to
// the pool's CUDA handlers. Host memory then plays the device's.
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "xla/ffi/api/c_api.h"

namespace {

struct Device {
  int allocations = 0;
};

struct Stream {
  Device* device;
  std::deque<std::function<void()>> queued = {};
  size_t done = 0;

  size_t End() const { return done + queued.size(); }
  void RunTo(size_t end) {
    for (; done < end; ++done, queued.pop_front()) queued.front()();
  }
};

struct Event {
  Stream* stream = nullptr;
  size_t end = 0;
};

struct Pinned {
  size_t bytes;
  Device* device;
};

Device devices[2];
Stream streams[2][2] = {{{&devices[0]}, {&devices[0]}},
                        {{&devices[1]}, {&devices[1]}}};
thread_local std::vector<Device*> context_stack;
std::map<const char*, Pinned> pinned;
std::deque<Event> events;
std::string violations;
thread_local Stream* stream_of_call;
XLA_FFI_Handler* cuda_handlers[16];
std::mutex mutex;  // of all the above, for calls on several threads

void Expect(bool holds, const char* rule) {
  if (!holds && violations.find(rule) == std::string::npos) {
    violations += std::string(rule) + ". ";
  }
}

void ExpectPinned(const void* memory, size_t bytes, const Stream* stream) {
  const auto* start = static_cast<const char*>(memory);
  auto block = pinned.upper_bound(start);
  Expect(block != pinned.begin() &&
             (--block)->second.device == stream->device &&
             start + bytes <= block->first + block->second.bytes,
         "a copy must use its device's pinned memory");
}

void ExpectCall(const Stream* stream) {
  Expect(stream == stream_of_call, "a handler must use XLA's stream");
  Expect(!context_stack.empty() && context_stack.back() == stream->device,
         "the stream's context must be current");
}

}  // namespace

extern "C" {

int stand_in_device = 0, stand_in_calls = 0, stand_in_synchronisations = 0;
int stand_in_uploads = 0;
// Faults that tests switch on.
int stand_in_status = 0, stand_in_skips_waits = 0, stand_in_skips_syncs = 0;

int cuGetErrorName(int, const char** name) {
  *name = "CUDA_ERROR_STAND_IN";
  return 0;
}

int cuStreamGetCtx(Stream* stream, Device** context) {
  *context = stream->device;
  return 0;
}

int cuCtxPushCurrent_v2(Device* context) {
  context_stack.push_back(context);
  return 0;
}

int cuCtxPopCurrent_v2(Device** context) {
  *context = context_stack.back();
  context_stack.pop_back();
  return 0;
}

int cuMemHostAlloc(void** memory, size_t bytes, unsigned) {
  std::lock_guard lock(mutex);
  char* start = new char[bytes]();
  pinned[start] = {bytes, context_stack.back()};
  ++context_stack.back()->allocations;
  *memory = start;
  return 0;
}

int cuMemFreeHost(void*) {
  Expect(false, "pinned memory must not be freed inside a computation");
  return 0;
}

int cuMemcpyDtoHAsync_v2(void* to, uint64_t from, size_t bytes,
                         Stream* stream) {
  std::lock_guard lock(mutex);
  ExpectCall(stream);
  stream->queued.push_back([=] {
    ExpectPinned(to, bytes, stream);
    if (stand_in_skips_syncs) return;
    std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
  });
  return 0;
}

// XLA's CPU code reads the result at once, so it is copied now. When its turn
// comes, the source must still hold the same bytes.
int cuMemcpyHtoDAsync_v2(uint64_t to, const void* from, size_t bytes,
                         Stream* stream) {
  std::lock_guard lock(mutex);
  ExpectCall(stream);
  ++stand_in_uploads;
  std::memcpy(reinterpret_cast<void*>(to), from, bytes);
  const std::string sent(static_cast<const char*>(from), bytes);
  stream->queued.push_back([=] {
    ExpectPinned(from, bytes, stream);
    Expect(std::memcmp(from, sent.data(), bytes) == 0,
           "an upload's source must not change before the upload is done");
  });
  return 0;
}

int cuStreamSynchronize(Stream* stream) {
  std::lock_guard lock(mutex);
  ExpectCall(stream);
  ++stand_in_synchronisations;
  stream->RunTo(stream->End());
  return stand_in_status;
}

int cuEventCreate(Event** event, unsigned) {
  std::lock_guard lock(mutex);
  *event = &events.emplace_back();
  return 0;
}

int cuEventRecord(Event* event, Stream* stream) {
  std::lock_guard lock(mutex);
  ExpectCall(stream);
  *event = {stream, stream->End()};
  return 0;
}

int cuStreamWaitEvent(Stream* stream, Event* event, unsigned) {
  std::lock_guard lock(mutex);
  ExpectCall(stream);
  if (event->stream && !stand_in_skips_waits) {
    stream->queued.push_back([then = *event] { then.stream->RunTo(then.end); });
  }
  return 0;
}

const char* stand_in_violations() { return violations.c_str(); }
int stand_in_allocations(int device) { return devices[device].allocations; }

}  // extern "C"

namespace {

template <size_t Operation>
XLA_FFI_Error* Forward(XLA_FFI_CallFrame* frame) {
  if (frame->extension_start) return cuda_handlers[Operation](frame);
  // Calls take turns on two streams, as XLA is free to do.
  stream_of_call = &streams[stand_in_device][stand_in_calls++ % 2];
  XLA_FFI_Api api = *frame->api;
  api.XLA_FFI_Stream_Get = [](XLA_FFI_Stream_Get_Args* args) -> XLA_FFI_Error* {
    args->stream = stream_of_call;
    return nullptr;
  };
  XLA_FFI_CallFrame with_stream = *frame;
  with_stream.api = &api;
  XLA_FFI_Error* error = cuda_handlers[Operation](&with_stream);
  Expect(context_stack.empty(), "a handler must restore the context");
  return error;
}

template <size_t... Operations>
XLA_FFI_Handler* ForwarderOf(int operation,
                             std::index_sequence<Operations...>) {
  XLA_FFI_Handler* const all[] = {Forward<Operations>...};
  return all[operation];
}

}  // namespace

extern "C" XLA_FFI_Handler* stand_in_handler(int operation,
                                             XLA_FFI_Handler* cuda_handler) {
  cuda_handlers[operation] = cuda_handler;
  return ForwarderOf(operation, std::make_index_sequence<16>());
}
