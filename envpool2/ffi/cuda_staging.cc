#include "envpool2/ffi/cuda_staging.h"

#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "envpool2/core/buffers.h"
#include "envpool2/ffi/supervisor.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

// Allocating or freeing pinned memory waits for the device, which can deadlock
// with a collective. So an area starts with enough for most pools, grows in
// large steps, and frees nothing.
constexpr size_t kFirstCapacity = size_t{16} << 20;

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

// Whether the device already holds the next handle, as it does unless the
// handle is strict.
bool KeepsHandle(const Call& on_device, const Call& staged) {
  if (staged.operation == Operation::kPure || staged.inputs.empty())
    return false;
  const Operand &given = staged.inputs[0], &next = staged.outputs[0];
  return on_device.inputs[0].data == on_device.outputs[0].data &&
         BytesOf(given) == BytesOf(next) &&
         std::memcmp(given.data, next.data, BytesOf(next)) == 0;
}

// Pinned memory of one device, for one call at a time.
class StagingArea {
 public:
  void Execute(const cuda::Driver& driver, const Call& on_device,
               cuda::Stream stream) {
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

    Supervise(staged);

    for (size_t i = 0; i < staged.outputs.size(); ++i) {
      const Operand& output = on_device.outputs[i];
      if (output.items == 0 || (i == 0 && KeepsHandle(on_device, staged)))
        continue;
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
      const size_t capacity = std::max(2 * needed, kFirstCapacity);
      void* larger = nullptr;
      driver.allocate_pinned(&larger, capacity, 0);
      memory_ = larger;
      capacity_ = capacity;
    }
    auto* next = static_cast<std::byte*>(memory_);
    for_each_operand([&](Operand& each) {
      each.data = std::exchange(next, next + Aligned(BytesOf(each)));
    });
    return call;
  }

  cuda::Event uploaded_ = nullptr;
  void* memory_ = nullptr;
  size_t capacity_ = 0;
};

// Takes an idle area of a device, or a new one, so that no call waits for
// another pool's step.
class Lease {
 public:
  explicit Lease(cuda::Context context) {
    // XLA has one context per device. The areas are never destroyed, because
    // the driver may have shut down by the time static destructors run.
    static auto* areas = new std::map<cuda::Context, std::list<StagingArea>>;
    std::lock_guard lock(mutex_);
    idle_ = &(*areas)[context];
    if (idle_->empty()) idle_->emplace_back();
    held_.splice(held_.begin(), *idle_, idle_->begin());
  }
  ~Lease() {
    std::lock_guard lock(mutex_);
    idle_->splice(idle_->begin(), held_);
  }

  StagingArea& area() { return held_.front(); }

 private:
  static inline std::mutex mutex_;
  std::list<StagingArea>* idle_;
  std::list<StagingArea> held_;
};

}  // namespace

void ExecuteStaged(const Call& on_device, cuda::Stream stream) {
  const cuda::Driver& driver = cuda::Driver::Get();
  cuda::Context context = nullptr;
  driver.stream_context(stream, &context);
  const CurrentContext current(driver, context);
  Lease(context).area().Execute(driver, on_device, stream);
}

}  // namespace ep2
