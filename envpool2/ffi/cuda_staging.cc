#include "envpool2/ffi/cuda_staging.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "envpool2/core/buffers.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

size_t BytesOf(const Operand& operand) {
  return operand.items * ItemBytes(operand.dtype);
}

cuda::DevicePointer AddressOf(const Operand& operand) {
  return reinterpret_cast<uintptr_t>(operand.data);
}

class CurrentContext {
 public:
  CurrentContext(const cuda::Driver& driver, cuda::Context context)
      : driver_(driver) {
    driver.push_context(context);
  }
  ~CurrentContext() {
    cuda::Context popped;
    driver_.pop_context.address(&popped);
  }

 private:
  const cuda::Driver& driver_;
};

// One device's pinned memory, which each of its calls uses in turn.
class StagingArea {
 public:
  void Execute(const cuda::Driver& driver, const Call& on_device,
               cuda::Stream stream) {
    std::lock_guard lock(mutex_);
    if (!uploaded_) driver.create_event(&uploaded_, cuda::kEventWithoutTiming);
    // The last call's uploads, maybe on another stream, still read this area.
    driver.wait_for_event(stream, uploaded_, 0);

    const Call staged = Place(driver, on_device);
    for (size_t i = 0; i < staged.inputs.size(); ++i) {
      const Operand& input = on_device.inputs[i];
      if (input.items == 0) continue;
      driver.download(staged.inputs[i].data, AddressOf(input), BytesOf(input),
                      stream);
    }
    driver.synchronize(stream);
    for (; !outgrown_.empty(); outgrown_.pop_back()) {
      driver.free_pinned(outgrown_.back());
    }

    ep2::Execute(staged);

    for (size_t i = 0; i < staged.outputs.size(); ++i) {
      const Operand& output = on_device.outputs[i];
      if (output.items == 0) continue;
      driver.upload(AddressOf(output), staged.outputs[i].data, BytesOf(output),
                    stream);
    }
    driver.record_event(uploaded_, stream);
  }

 private:
  // The same call, with its operands in pinned memory.
  Call Place(const cuda::Driver& driver, Call call) {
    const auto for_each_operand = [&call](auto visit) {
      for (Operand& operand : call.inputs) visit(operand);
      for (Operand& operand : call.outputs) visit(operand);
    };
    size_t needed = 0;
    for_each_operand([&](Operand& each) { needed += Aligned(BytesOf(each)); });
    if (needed > capacity_) {
      const size_t capacity = std::max(needed, 2 * capacity_);
      void* larger = nullptr;
      driver.allocate_pinned(&larger, capacity, 0);
      if (memory_) outgrown_.push_back(memory_);
      memory_ = larger;
      capacity_ = capacity;
    }
    auto* next = static_cast<std::byte*>(memory_);
    for_each_operand([&](Operand& each) {
      each.data = std::exchange(next, next + Aligned(BytesOf(each)));
    });
    return call;
  }

  std::mutex mutex_;
  cuda::Event uploaded_ = nullptr;
  void* memory_ = nullptr;
  size_t capacity_ = 0;
  std::vector<void*> outgrown_;  // freed once their uploads are done
};

// XLA has one context per device. The areas are never destroyed, because the
// driver may have shut down by the time static destructors run.
StagingArea& AreaOf(cuda::Context context) {
  static std::mutex mutex;
  static auto* areas = new std::map<cuda::Context, StagingArea>;
  std::lock_guard lock(mutex);
  return (*areas)[context];
}

}  // namespace

void ExecuteStaged(const Call& on_device, cuda::Stream stream) {
  const cuda::Driver& driver = cuda::Driver::Get();
  cuda::Context context = nullptr;
  driver.stream_context(stream, &context);
  const CurrentContext current(driver, context);
  AreaOf(context).Execute(driver, on_device, stream);
}

}  // namespace ep2
