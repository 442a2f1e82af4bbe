// Keeps the Python functions of mujoco.set_mjcb_control and its kin away from
// pools. They are set for the whole process, and fail on any model that Python
// did not make. They go on serving all other simulations.
#ifndef ENVPOOL2_SIM_MUJOCO_CALLBACKS_H_
#define ENVPOOL2_SIM_MUJOCO_CALLBACKS_H_

#include <mujoco/mujoco.h>

// Exported for MuJoCo's own bindings. The public handler is global: setting it
// would take over the errors of every other user of MuJoCo in the process.
extern "C" mjfLogHandler _mjPRIVATE_setTlsLogHandler(mjfLogHandler handler);

namespace ep2::physics {

// Puts a filter in front of each such callback, which skips it on a thread that
// is inside the Guard of any family.
void FilterPythonCallbacks();

// Whether this thread is inside a Guard of this family. That is quicker to tell
// than for any family, and a step asks for the time dozens of times.
inline thread_local bool is_inside_own_guard = false;

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_CALLBACKS_H_
