#include "envpool2/sim/mujoco/guard.h"

#include <csetjmp>
#include <cstdio>
#include <stdexcept>
#include <string>

// Exported for MuJoCo's own bindings. The public handler is global: setting it
// would take over the errors of every other user of MuJoCo in the process.
extern "C" mjfLogHandler _mjPRIVATE_setTlsLogHandler(mjfLogHandler handler);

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

void Guard(Calls calls) {
  const mjfLogHandler previous = _mjPRIVATE_setTlsLogHandler(LeaveOnError);
  const bool completed = Completes(calls);
  _mjPRIVATE_setTlsLogHandler(previous);
  if (!completed) {
    throw std::runtime_error(std::string("MuJoCo: ") + recovery.message);
  }
}

void Guard(const mjModel& model, mjData& data, Calls calls) {
  try {
    Guard(calls);
    ThrowWarning(data);
  } catch (const std::runtime_error&) {
    // Frees the stack of the abandoned calls, and clears the warnings.
    Guard([&] { mj_resetData(&model, &data); });
    throw;
  }
}

}  // namespace ep2::physics
