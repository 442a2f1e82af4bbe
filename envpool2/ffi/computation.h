// One launch of an XLA program, as its calls on all of this process's devices
// see it.
//
// XLA cannot cancel a collective: a device that fails alone leaves the others
// waiting in the next one, and XLA then aborts the process. Failing is safe
// only while every device is inside a call, since none is in a collective then.
// So the devices of a computation that is to end first try to meet.
#ifndef ENVPOOL2_FFI_COMPUTATION_H_
#define ENVPOOL2_FFI_COMPUTATION_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "envpool2/core/buffers.h"
#include "envpool2/core/error.h"
#include "envpool2/core/threads/interrupt.h"
#include "envpool2/ffi/call.h"
#include "envpool2/ffi/handles.h"

namespace ep2 {

class Computation {
 public:
  // `is_new` tells whether this is the first call to ask for it.
  static std::shared_ptr<Computation> Of(const Launch& launch, bool* is_new);
  explicit Computation(const Launch& launch);

  // Interrupts those that have made a call, unless they end within `grace`.
  static void InterruptBegun(Clock::duration grace);
  // While this is on, every computation that makes a call is interrupted.
  static void InterruptAll(bool on);
  // XLA does not say when a computation is over, and JAX 0.6 gives the ids of a
  // program to each copy of it. Those that failed or were to be interrupted
  // must be forgotten before their id comes again.
  static bool AnyCondemned();
  static void ForgetCondemned();
  static void ForgetFailed();

  bool Is(const Launch& launch) const {
    return launch.id == id_ && launch.devices == devices() && !forgotten_;
  }
  int32_t devices() const { return static_cast<int32_t>(seats_.size()); }

  void Interrupt() { interrupted_ = true; }
  bool Interrupted();

  // Keeps the first error, and returns whether this is the first.
  bool Fail(const Error& error);
  bool failed() const { return failed_; }
  // Once it has failed.
  const Error& error() const { return *error_; }
  // Leaves the error with a pool, unless the devices meet after all.
  void DeferTo(const std::shared_ptr<HandleIssuer>& issuer);

  // Waits a while for the other devices, if they can be expected to come. After
  // a yes, all are here and each must fail its call.
  bool Meet(int32_t device);
  void CountCall(int32_t device);

  // True only the first time.
  bool MayWarn() { return !warned_.exchange(true); }

 private:
  struct alignas(kAlignment) Seat {
    std::atomic<uint64_t> calls{0};  // that have returned
    bool present = false;            // under the mutex
  };

  Seat& SeatOf(int32_t device);
  bool Leads(const Seat& seat) const;
  bool condemned() const;
  void EndMeeting();

  const int64_t id_;
  std::vector<Seat> seats_;
  std::vector<std::atomic<int32_t>> owners_;  // the device in each seat
  std::atomic<Clock::time_point> interrupt_at_{Clock::time_point::max()};
  std::atomic<bool> interrupted_{false}, failed_{false}, forgotten_{false},
      warned_{false};

  std::mutex mutex_;
  std::condition_variable meeting_ended_;
  std::optional<Error> error_;
  std::vector<std::weak_ptr<HandleIssuer>> deferred_to_;
  int32_t present_ = 0;
  uint64_t meetings_ = 0;  // that have ended
  bool met_ = false;
  std::chrono::milliseconds patience_{1000};
  Clock::time_point meeting_end_, next_meeting_;
};

}  // namespace ep2

#endif  // ENVPOOL2_FFI_COMPUTATION_H_
