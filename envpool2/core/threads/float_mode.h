// XLA's threads flush subnormal numbers to zero, which would make an env's bits
// depend on the thread that steps it.
#ifndef ENVPOOL2_CORE_THREADS_FLOAT_MODE_H_
#define ENVPOOL2_CORE_THREADS_FLOAT_MODE_H_

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace ep2 {

// While it lives, this thread rounds to nearest and keeps subnormal numbers.
class StandardFloats {
 public:
  StandardFloats() : before_(Read()) {
    if (before_ & kOtherModes) Write(before_ & ~kOtherModes);
  }
  ~StandardFloats() {
    if (before_ & kOtherModes) Write(before_);
  }
  StandardFloats(const StandardFloats&) = delete;
  StandardFloats& operator=(const StandardFloats&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kOtherModes = 0xe040;  // FTZ, rounding, DAZ
  static uint64_t Read() { return _mm_getcsr(); }
  static void Write(uint64_t mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
  static constexpr uint64_t kOtherModes = 0x1c00000;  // FZ, rounding
  static uint64_t Read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Write(uint64_t mode) {
    asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
  }
#else
#error "envpool2 runs on x86-64 and on 64-bit Arm"
#endif

  const uint64_t before_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_FLOAT_MODE_H_
