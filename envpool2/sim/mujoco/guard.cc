#include "envpool2/sim/mujoco/guard.h"

#include <csetjmp>
#include <cstdio>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include "envpool2/sim/mujoco/callbacks.h"

namespace ep2::physics {
namespace {

struct Recovery {
  std::jmp_buf place;
  char message[sizeof(mjLogMessage::subject)];
};
thread_local Recovery recovery;

void LeaveOnError(const mjLogMessage* logged) {
  if (logged->level != mjLOG_ERROR) return;
  std::snprintf(recovery.message, sizeof(recovery.message), "%s",
                logged->subject);
  std::longjmp(recovery.place, 1);
}

// Its destructor also runs when the parser or the compiler throws a bad_alloc.
class Inside {
 public:
  Inside() = default;
  Inside(const Inside&) = delete;
  ~Inside() {
    _mjPRIVATE_setTlsLogHandler(previous_);
    is_inside_own_guard = was_inside_;
  }

 private:
  const mjfLogHandler previous_ = _mjPRIVATE_setTlsLogHandler(LeaveOnError);
  const bool was_inside_ = std::exchange(is_inside_own_guard, true);
};

bool Completes(Calls calls) {
  if (setjmp(recovery.place) != 0) return false;
  calls();
  return true;
}

void ThrowWarning(const mjData& data) {
  for (int kind = 0; kind < mjNWARNING; ++kind) {
    if (data.warning[kind].number == 0) continue;
    throw std::runtime_error(
        std::string("MuJoCo: ") +
        mju_warningText(kind, data.warning[kind].lastinfo));
  }
}

}  // namespace

void ThrowIfOutOfMemory(const char* message) {
  for (const char* sign : {"ould not allocate", "failed to allocate"}) {
    if (std::strstr(message, sign)) throw std::bad_alloc();
  }
}

void Guard(Calls calls) {
  FilterPythonCallbacks();
  const Inside inside;
  if (!Completes(calls)) {
    ThrowIfOutOfMemory(recovery.message);
    throw std::runtime_error(std::string("MuJoCo: ") + recovery.message);
  }
}

void Guard(const mjModel& model, mjData& data, Calls calls) {
  try {
    Guard(calls);
    ThrowWarning(data);
  } catch (const std::exception&) {
    // Frees the stack of the abandoned calls, and clears the warnings.
    Guard([&] { mj_resetData(&model, &data); });
    throw;
  }
}

}  // namespace ep2::physics
