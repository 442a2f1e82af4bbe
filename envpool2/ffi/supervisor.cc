#include "envpool2/ffi/supervisor.h"

#include <atomic>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/error.h"
#include "envpool2/core/real_numbers.h"
#include "envpool2/core/task/result_layout.h"
#include "envpool2/ffi/computation.h"
#include "envpool2/ffi/handles.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

constexpr int32_t kMaxDevices = 1 << 16;
// For a Python env, once its pool is closing or another device has failed.
constexpr std::chrono::seconds kPatience{3};

Interpreter interpreter{};
std::atomic<bool> exiting{false};

Error Interruption() { return {Fault::kInterrupt, "interrupted"}; }

// Null for a pure env, and for a handle that names no pool.
std::shared_ptr<HandleIssuer> IssuerOf(const Call& call) {
  if (call.operation == Operation::kPure || call.inputs.empty()) return nullptr;
  const Operand& handle = call.inputs[0];
  if (handle.dtype != EP2_UINT32 || handle.items < kHandleWords) return nullptr;
  return HandleIssuer::TryFind(*static_cast<const HandleRow*>(handle.data));
}

// NaN keeps them from passing for real ones, and true ends a loop that runs
// until an episode is over.
void WritePlaceholders(const Call& call) {
  for (const Operand& output : call.outputs) {
    if (output.items == 0) continue;
    const size_t bytes = output.items * ItemBytes(output.dtype);
    if (&output == call.outputs.data() && call.operation != Operation::kPure &&
        !call.inputs.empty() && call.inputs[0].dtype == output.dtype &&
        call.inputs[0].items == output.items) {
      std::memmove(output.data, call.inputs[0].data, bytes);  // the handle
      continue;
    }
    const bool real = IsReal(output.dtype);
    std::memset(output.data, real ? 0xff : output.dtype == EP2_BOOL, bytes);
  }
}

class Supervisor {
 public:
  Supervisor(const Call& call, Computation& computation)
      : call_(call),
        computation_(computation),
        outer_(std::exchange(current_, this)) {}
  ~Supervisor() {
    computation_.CountCall(call_.launch.device);
    current_ = outer_;
  }

  void Run(bool computation_begins) {
    if (computation_begins &&
        interpreter.was_interrupted_in_queue(call_.launch))
      computation_.Interrupt();
    // Until the devices meet, an interrupted computation goes on for real, so
    // that its results are right if it comes to its end first.
    if (Interrupted(computation_begins) && Meet()) {
      throw computation_.failed() ? computation_.error() : Interruption();
    }
    const bool done = !computation_.failed() && TryExecute();
    if (!computation_.failed()) return;
    if (Meet()) throw computation_.error();
    if (!done) WritePlaceholders(call_);
    if (computation_.error().fault() == Fault::kInterrupt) return;
    if (const auto issuer = IssuerOf(call_)) computation_.DeferTo(issuer);
  }

 private:
  bool Meet() { return computation_.Meet(call_.launch.device); }

  bool Interrupted(bool computation_begins) {
    if (interpreter.poll_signals(computation_begins)) computation_.Interrupt();
    return computation_.Interrupted();
  }

  bool TryExecute() {
    try {
      const auto check = [] {
        return current_->Interrupted(false) || current_->IsStuck();
      };
      if (std::optional<std::string> warning = Execute(call_, check))
        interpreter.warn(std::move(*warning));
    } catch (const Error& error) {
      Fail(stuck_
               ? Error(Fault::kRuntime,
                       "the pool is closed: it stopped waiting for this call")
               : error);
      return false;
    } catch (const std::exception& error) {
      Fail({Fault::kRuntime, error.what()});
      return false;
    }
    if (TakeIntegersWrapped() && computation_.MayWarn()) {
      interpreter.warn(
          "an env gave a 64-bit integer that does not fit in 32 bits, and it "
          "has wrapped around: turn on jax_enable_x64 to get it whole");
    }
    return true;
  }

  void Fail(const Error& error) {
    if (computation_.Fail(error) && error.fault() != Fault::kInterrupt)
      interpreter.report(error.what(), computation_.devices() > 1);
  }

  // A native step always ends, but a Python env may never answer.
  bool IsStuck() {
    const std::shared_ptr<HandleIssuer> issuer = IssuerOf(call_);
    if (!issuer || !issuer->pool().task().spec().remote) return false;
    if (!exiting && !issuer->closing() && !computation_.failed()) return false;
    if (!give_up_at_) give_up_at_ = Clock::now() + kPatience;
    return stuck_ = Clock::now() >= *give_up_at_;
  }

  static inline thread_local Supervisor* current_ = nullptr;

  const Call& call_;
  Computation& computation_;
  Supervisor* const outer_;
  std::optional<Clock::time_point> give_up_at_;
  bool stuck_ = false;
};

}  // namespace

void SetInterpreter(const Interpreter& given) { interpreter = given; }

void BeginExit() { exiting = true; }

void Supervise(const Call& call) {
  if (call.launch.devices < 1 || call.launch.devices > kMaxDevices)
    Throw(Fault::kValue, "the call is for ", call.launch.devices, " devices");
  Borrowed<std::shared_ptr<Computation>> last;
  std::shared_ptr<Computation>& computation = *last;
  bool begins = false;
  if (!computation || !computation->Is(call.launch))
    computation = Computation::Of(call.launch, &begins);
  Supervisor(call, *computation).Run(begins);
}

}  // namespace ep2
