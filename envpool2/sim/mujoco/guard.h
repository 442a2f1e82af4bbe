// Turns MuJoCo's errors, which would end the process, into exceptions.
#ifndef ENVPOOL2_SIM_MUJOCO_GUARD_H_
#define ENVPOOL2_SIM_MUJOCO_GUARD_H_

#include <mujoco/mujoco.h>

namespace ep2::physics {

// Something to call, without the allocation of a std::function.
class Calls {
 public:
  template <typename Body>
  Calls(const Body& body)
      : body_(&body),
        call_([](const void* body) { (*static_cast<const Body*>(body))(); }) {}
  void operator()() const { call_(body_); }

 private:
  const void* body_;
  void (*call_)(const void*);
};

// Throws std::bad_alloc if that is what one of MuJoCo's messages means.
void ThrowIfOutOfMemory(const char* message);

// Makes calls into MuJoCo, which meanwhile prints nothing and writes no log
// file. An error leaves `calls` by longjmp, so they must hold nothing with a
// destructor, and must not throw.
void Guard(Calls calls);

// The same for calls that simulate. It also throws if the simulation diverged
// or dropped constraints, and then resets `data`.
void Guard(const mjModel& model, mjData& data, Calls calls);

// For use inside Guard, which then throws if the state has diverged.
inline void CheckState(const mjModel& model, mjData& data) {
  mj_checkPos(&model, &data);
  mj_checkVel(&model, &data);
}

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_GUARD_H_
