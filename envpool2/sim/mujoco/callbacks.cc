#include "envpool2/sim/mujoco/callbacks.h"

#include <dlfcn.h>

#include <atomic>
#include <cstring>

namespace ep2::physics {
namespace {

const char* LibraryOf(void* function) {
  Dl_info place;
  return dladdr(function, &place) && place.dli_fname ? place.dli_fname : "";
}

bool IsOfPythonBindings(void* function) {
  return std::strstr(LibraryOf(function), "/mujoco/_callbacks.") != nullptr;
}

bool IsOfMujoco(void* function) {
  return std::strstr(LibraryOf(function), "/libmujoco.") != nullptr;
}

bool IsOfAFamily(void* function) {
  void* library = dlopen(LibraryOf(function), RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return false;
  const bool is_family = dlsym(library, "envpool2_family") != nullptr;
  dlclose(library);
  return is_family;
}

// Each family has its own copy of this code, and one copy's filter serves all.
// What they share is the thread's log handler, which a Guard sets. MuJoCo's
// compiler sets its own, and takes a step that no Python callback can serve.
bool IsInsideGuard() {
  if (is_inside_own_guard) return true;
  const mjfLogHandler handler = _mjPRIVATE_setTlsLogHandler(nullptr);
  _mjPRIVATE_setTlsLogHandler(handler);
  thread_local mjfLogHandler last = nullptr;
  thread_local bool last_was_inside = false;
  if (handler != last) {
    last = handler;
    void* function = reinterpret_cast<void*>(handler);
    last_was_inside =
        function && (IsOfMujoco(function) || IsOfAFamily(function));
  }
  return last_was_inside;
}

// `kUnset` does what MuJoCo does when the callback is null.
template <auto* kCallback, auto kUnset>
class Filter {
 public:
  static void Install() {
    Function found = __atomic_load_n(kCallback, __ATOMIC_ACQUIRE);
    if (!found || found == left_alone_.load(std::memory_order_relaxed)) return;
    if (!IsOfPythonBindings(reinterpret_cast<void*>(found))) {
      return left_alone_.store(found, std::memory_order_relaxed);
    }
    python_ = found;
    const Function filter = [](auto... arguments) {
      return (IsInsideGuard() ? kUnset : python_.load())(arguments...);
    };
    __atomic_compare_exchange_n(kCallback, &found, filter, /*weak=*/false,
                                __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
  }

 private:
  using Function = decltype(kUnset);

  static inline std::atomic<Function> python_{nullptr}, left_alone_{nullptr};
};

void Nothing(const mjModel*, mjData*) {}
void NoReading(const mjModel*, mjData*, int) {}
mjtNum Zero(const mjModel*, const mjData*, int) { return 0; }
mjtNum NoTime() { return 0; }
mjtNum One(const mjModel*, const mjData*, int) { return 1; }

int CannotCollide(const mjModel* model, mjData*, int one, int other) {
  return !(model->geom_contype[one] & model->geom_conaffinity[other]) &&
         !(model->geom_contype[other] & model->geom_conaffinity[one]);
}

}  // namespace

void FilterPythonCallbacks() {
  Filter<&mjcb_passive, Nothing>::Install();
  Filter<&mjcb_control, Nothing>::Install();
  Filter<&mjcb_contactfilter, CannotCollide>::Install();
  Filter<&mjcb_sensor, NoReading>::Install();
  Filter<&mjcb_act_dyn, Zero>::Install();
  Filter<&mjcb_act_gain, One>::Install();
  Filter<&mjcb_act_bias, Zero>::Install();
  // Making an MjData in Python sets this one, and the clock slows each step.
  Filter<&mjcb_time, NoTime>::Install();
}

}  // namespace ep2::physics
