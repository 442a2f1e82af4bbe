#include "envpool2/ffi/computation.h"

#include <algorithm>

namespace ep2 {
namespace {

constexpr int32_t kNobody = -1;
constexpr size_t kRemembered = 32;
// Well below the 40 seconds after which XLA gives up on a collective.
constexpr std::chrono::milliseconds kMostPatience{8000};

std::atomic<bool> interrupting_all{false};

// The latest computations, oldest first. Never destroyed: XLA's threads may
// still call while the process exits.
struct Recent {
  static Recent& Get() {
    static auto* recent = new Recent;
    return *recent;
  }

  std::mutex mutex;
  std::vector<std::shared_ptr<Computation>> computations;
};

}  // namespace

Computation::Computation(const Launch& launch)
    : id_(launch.id), seats_(launch.devices), owners_(launch.devices) {
  for (std::atomic<int32_t>& owner : owners_) owner = kNobody;
}

std::shared_ptr<Computation> Computation::Of(const Launch& launch,
                                             bool* is_new) {
  Recent& recent = Recent::Get();
  std::lock_guard lock(recent.mutex);
  auto& known = recent.computations;
  for (const auto& computation : known) {
    if (computation->Is(launch)) return computation;
  }
  if (known.size() >= kRemembered) {
    // A thread holds on to the computation of its last call.
    const auto unused =
        std::find_if(known.begin(), known.end(),
                     [](const auto& each) { return each.use_count() == 1; });
    if (unused != known.end()) known.erase(unused);
  }
  *is_new = true;
  return known.emplace_back(std::make_shared<Computation>(launch));
}

void Computation::InterruptBegun(Clock::duration grace) {
  Recent& recent = Recent::Get();
  std::lock_guard lock(recent.mutex);
  for (const auto& each : recent.computations) {
    if (each->id_ == Launch::kUnknownId) continue;  // It stands for later ones.
    each->interrupt_at_ =
        std::min(each->interrupt_at_.load(), Clock::now() + grace);
  }
}

void Computation::InterruptAll(bool on) { interrupting_all = on; }

bool Computation::condemned() const {
  return !forgotten_ && (failed_ || interrupted_ ||
                         interrupt_at_.load() != Clock::time_point::max());
}

bool Computation::AnyCondemned() {
  Recent& recent = Recent::Get();
  std::lock_guard lock(recent.mutex);
  return std::any_of(recent.computations.begin(), recent.computations.end(),
                     [](const auto& each) { return each->condemned(); });
}

void Computation::ForgetCondemned() {
  Recent& recent = Recent::Get();
  std::lock_guard lock(recent.mutex);
  for (const auto& each : recent.computations) {
    if (each->condemned()) each->forgotten_ = true;
  }
}

void Computation::ForgetFailed() {
  Recent& recent = Recent::Get();
  std::lock_guard lock(recent.mutex);
  for (const auto& each : recent.computations) {
    if (each->failed()) each->forgotten_ = true;
  }
}

bool Computation::Interrupted() {
  const Clock::time_point due = interrupt_at_;
  if (interrupting_all ||
      (due != Clock::time_point::max() && Clock::now() >= due)) {
    Interrupt();
  }
  return interrupted_;
}

bool Computation::Fail(const Error& error) {
  std::lock_guard lock(mutex_);
  if (error_) return false;
  error_ = error;
  return failed_ = true;
}

void Computation::DeferTo(const std::shared_ptr<HandleIssuer>& issuer) {
  std::lock_guard lock(mutex_);
  if (met_) return;
  if (issuer->Defer(*error_)) deferred_to_.push_back(issuer);
}

Computation::Seat& Computation::SeatOf(int32_t device) {
  for (size_t i = 0; i + 1 < seats_.size(); ++i) {
    int32_t owner = owners_[i];
    if (owner == kNobody && owners_[i].compare_exchange_strong(owner, device))
      return seats_[i];
    if (owner == device) return seats_[i];
  }
  return seats_.back();
}

void Computation::CountCall(int32_t device) {
  if (devices() == 1) return;
  SeatOf(device).calls.fetch_add(1, std::memory_order_relaxed);
}

// The devices run one program. If none is past this call, all will come to it.
// If one is, it may be waiting in a collective, so this one must catch up.
bool Computation::Leads(const Seat& seat) const {
  return std::all_of(seats_.begin(), seats_.end(), [&seat](const Seat& other) {
    return other.calls <= seat.calls;
  });
}

bool Computation::Meet(int32_t device) {
  Seat& seat = SeatOf(device);
  std::unique_lock lock(mutex_);
  if (met_) return true;
  if (seat.present) return false;  // with another call of the same device
  if (present_ == 0) {
    const Clock::time_point now = Clock::now();
    if (now < next_meeting_ || !Leads(seat)) return false;
    meeting_end_ = now + patience_;
  }
  seat.present = true;
  met_ = ++present_ == devices();
  const auto ended = [this, before = meetings_] { return meetings_ != before; };
  if (met_ || !meeting_ended_.wait_until(lock, meeting_end_, ended))
    EndMeeting();
  return met_;
}

void Computation::EndMeeting() {
  if (met_) {
    forgotten_ = true;
    for (const auto& weak : deferred_to_) {
      if (const auto issuer = weak.lock()) issuer->TakeDeferred();
    }
  }
  // Loops of unequal length can keep a device away. The program then gets time
  // to move on before the next try.
  next_meeting_ = Clock::now() + patience_ / 2;
  patience_ = std::min(2 * patience_, kMostPatience);
  for (Seat& seat : seats_) seat.present = false;
  present_ = 0;
  ++meetings_;
  meeting_ended_.notify_all();
}

}  // namespace ep2
