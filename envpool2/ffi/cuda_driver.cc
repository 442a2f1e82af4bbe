#include "envpool2/ffi/cuda_driver.h"

#include <dlfcn.h>

#include "envpool2/core/error.h"

namespace ep2::cuda {
namespace {

template <typename... Arguments>
void Resolve(void* library, Function<Arguments...>& function) {
  function.address = reinterpret_cast<decltype(function.address)>(
      dlsym(library, function.name));
  if (!function.address) {
    Throw(Fault::kRuntime, "the CUDA driver has no ", function.name);
  }
}

Driver Load() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    Throw(Fault::kRuntime, "cannot load the CUDA driver: ", dlerror());
  }
  Driver driver;
  const auto resolve = [library](auto&... functions) {
    (Resolve(library, functions), ...);
  };
  resolve(driver.error_name, driver.stream_context, driver.push_context,
          driver.pop_context, driver.allocate_pinned, driver.download,
          driver.upload, driver.synchronize, driver.create_event,
          driver.record_event, driver.wait_for_event);
  return driver;
}

}  // namespace

const Driver& Driver::Get() {
  static const Driver driver = Load();
  return driver;
}

void ThrowStatus(const char* function, int status) {
  const char* name = nullptr;
  Driver::Get().error_name.address(status, &name);
  Throw(Fault::kRuntime, function, " failed: ", name ? name : "unknown error",
        " (", status, ")");
}

}  // namespace ep2::cuda
