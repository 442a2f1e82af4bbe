// Makes the n-th allocation, or the n-th call into a task, fail. It replaces
// operator new, so only one file of a program may include it.
#ifndef ENVPOOL2_TESTS_NATIVE_INJECTION_H_
#define ENVPOOL2_TESTS_NATIVE_INJECTION_H_

#include <atomic>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "envpool2/core/task/entry.h"

namespace ep2 {

enum class Injected {
  kNothing,
  kOneAllocation,
  kAllLaterAllocations,
  kAbiCall
};

class Injector {
 public:
  static void Arm(Injected kind, int spared) {
    spared_ = spared;
    kind_ = kind;
  }
  // Returns whether anything was made to fail.
  static bool Disarm() {
    kind_ = Injected::kNothing;
    return spared_ < 0;
  }

  static bool FailsAllocation() {
    if (kind_ == Injected::kOneAllocation) return spared_-- == 0;
    return kind_ == Injected::kAllLaterAllocations && spared_-- <= 0;
  }
  static bool FailsAbiCall() {
    return kind_ == Injected::kAbiCall && spared_-- == 0;
  }

 private:
  static inline std::atomic<Injected> kind_{Injected::kNothing};
  static inline std::atomic<int> spared_{0};
};

// A task whose functions ask the Injector. One that fails an env first does its
// work, which is the worst case for undoing it.
class FallibleTask {
 public:
  static TaskEntry Around(const TaskEntry& entry) {
    inner_ = entry;
    task_ = *entry.task;
    task_.configure = WithError<&ep2_task::configure>;
    task_.check_reset = WithError<&ep2_task::check_reset>;
    task_.create = WithError<&ep2_task::create>;
    task_.reset = [](void* envs, Tile tile, const ep2_reset_args* args) {
      inner_.task->reset(envs, tile, args);
      MaybeFail(tile, args->rows[0]);
    };
    task_.set_params = [](void* envs, Tile tile, int32_t row,
                          const double* values) {
      inner_.task->set_params(envs, tile, row, values);
      MaybeFail(tile, row);
    };
    task_.advance = Required<&ep2_task::advance>;
    task_.observe = Required<&ep2_task::observe>;
    task_.save = Required<&ep2_task::save>;
    task_.load = Required<&ep2_task::load>;
    TaskEntry outer = entry;
    outer.task = &task_;
    outer.extension.observe_rows = Optional<&ep2_task_extension::observe_rows>;
    outer.extension.render = Optional<&ep2_task_extension::render>;
    outer.extension.reseed = Optional<&ep2_task_extension::reseed>;
    outer.extension.refresh = Optional<&ep2_task_extension::refresh>;
    outer.extension.advance_or_keep = nullptr;  // Any call may fail here.
    return outer;
  }

 private:
  using Tile = const ep2_tile*;

  static void MaybeFail(Tile tile, int32_t row) {
    if (Injector::FailsAbiCall())
      tile->fail(tile, ep2_slot_of(tile, row), "an injected failure");
  }

  template <auto kHook, typename Result, typename First, typename Second>
  static Result WithError(First first, Second second, ep2_error* error) {
    if (!Injector::FailsAbiCall())
      return (inner_.task->*kHook)(first, second, error);
    std::snprintf(error->message, sizeof(error->message),
                  "an injected failure");
    return {};
  }

  template <auto kHook, typename... Rest>
  static void Required(void* envs, Tile tile, Rest... rest) {
    (inner_.task->*kHook)(envs, tile, rest...);
    MaybeFail(tile, tile->count - 1);
  }

  template <auto kHook, typename... Rest>
  static void Optional(void* envs, Tile tile, Rest... rest) {
    (inner_.extension.*kHook)(envs, tile, rest...);
    MaybeFail(tile, tile->count - 1);
  }

  static inline TaskEntry inner_;
  static inline ep2_task task_;
};

inline void* AllocateOrFail(size_t bytes, size_t alignment) {
  void* memory = nullptr;
  if (Injector::FailsAllocation() || posix_memalign(&memory, alignment, bytes))
    throw std::bad_alloc();
  return memory;
}

}  // namespace ep2

// Not inlined, or GCC would take each free for a mismatch.
#define EP2_REPLACED __attribute__((noinline))
EP2_REPLACED void* operator new(size_t bytes) {
  return ep2::AllocateOrFail(bytes, alignof(std::max_align_t));
}
EP2_REPLACED void* operator new(size_t bytes, std::align_val_t alignment) {
  return ep2::AllocateOrFail(bytes, static_cast<size_t>(alignment));
}
EP2_REPLACED void* operator new[](size_t bytes) { return operator new(bytes); }
EP2_REPLACED void* operator new[](size_t bytes, std::align_val_t alignment) {
  return operator new(bytes, alignment);
}
EP2_REPLACED void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return std::malloc(bytes);
}
#define EP2_DELETE(...)                                                     \
  EP2_REPLACED void operator delete(__VA_ARGS__) noexcept { free(memory); } \
  EP2_REPLACED void operator delete[](__VA_ARGS__) noexcept { free(memory); }
EP2_DELETE(void* memory)
EP2_DELETE(void* memory, size_t)
EP2_DELETE(void* memory, std::align_val_t)
EP2_DELETE(void* memory, size_t, std::align_val_t)

#endif  // ENVPOOL2_TESTS_NATIVE_INJECTION_H_
