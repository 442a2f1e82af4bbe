// SPDX-License-Identifier: GPL-2.0-only
// Turns one or more instructions into a handler.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_HANDLERS_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_HANDLERS_H_

#include <cstdint>

#include "envpool2/envs/atari/emulator/instructions.h"

namespace ep2::atari::cpu {

// Hands the op to the loop in Program::Run.
[[gnu::noinline]] inline void Leave(Machine& machine, const Op* op,
                                    uint64_t time, uint32_t a, uint32_t x,
                                    uint32_t y) {
  machine.cpu.pc = Cpu{machine, op, time, a, x, y}.Pc();
  machine.cpu.a = a;
  machine.cpu.x = x;
  machine.cpu.y = y;
  machine.cycles = time >> 16;
  machine.cursor.executed = time;
}

EP2_INLINE void GoTo(Handler handler, const Cpu& cpu) {
  handler(cpu.machine, cpu.op, cpu.time, cpu.a, cpu.x, cpu.y);
}

template <bool kCalls, typename... Instructions>
[[gnu::noinline]] void Handle(Machine& machine, const Op* op, uint64_t time,
                              uint32_t a, uint32_t x, uint32_t y);

// The handler for an instruction that says kNeedsCalls.
template <typename Instruction>
inline constexpr Handler kSlower = Handle<true, Instruction>;
template <typename What, int kRegister>
inline constexpr Handler kSlower<StoreToTia<What, kRegister>> =
    Handle<false, ChangeTia<What, kRegister>>;

template <bool kCalls, typename First, typename... Rest>
EP2_INLINE void RunInTurn(Cpu& cpu) {
  switch (First::template Run<kCalls>(cpu)) {
    case kNext:
      if constexpr (sizeof...(Rest) > 0) return RunInTurn<kCalls, Rest...>(cpu);
      return GoTo(cpu.op->run, cpu);
    case kJumped:
      if (__builtin_expect(
              static_cast<uint16_t>(cpu.time) < cpu.machine.cursor.pause_at,
              1)) {
        return GoTo(cpu.op->run, cpu);
      }
      return GoTo(Leave, cpu);
    case kNeedsCalls:
      return GoTo(kSlower<First>, cpu);
    default:
      return GoTo(Leave, cpu);
  }
}

template <bool kCalls, typename... Instructions>
void Handle(Machine& machine, const Op* op, uint64_t time, uint32_t a,
            uint32_t x, uint32_t y) {
  Cpu cpu{machine, op, time, a, x, y};
  RunInTurn<kCalls, Instructions...>(cpu);
}

}  // namespace ep2::atari::cpu

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_HANDLERS_H_
