// SPDX-License-Identifier: GPL-2.0-only
// The common 6502 instructions, as parts that handlers.h puts together.
//
// As in ALE, all cycles of an instruction pass before its accesses.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_INSTRUCTIONS_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_INSTRUCTIONS_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "envpool2/envs/atari/emulator/machine.h"
#include "envpool2/envs/atari/emulator/program.h"

#define EP2_INLINE [[gnu::always_inline]] inline

namespace ep2::atari::cpu {

enum Status {
  kNext,
  kJumped,
  kFrameOver,
  // After these two, nothing has changed.
  kNeedsCalls,  // Run<true> can do it.
  kNeedsStock,
};

constexpr uint64_t Time(uint32_t cycles, uint32_t instructions = 1) {
  return (uint64_t{cycles} << 16) + instructions;
}

// The arguments of a handler. Without kCalls, an instruction calls nothing, so
// its handler saves no registers.
struct Cpu {
  Machine& machine;
  const Op* op;
  uint64_t time;
  uint32_t a, x, y;

  EP2_INLINE Registers& flags() const { return machine.cpu; }
  EP2_INLINE uint8_t& Ram(uint32_t address) const {
    return machine.ram[address & 127];
  }
  // Both bytes must be in RAM.
  EP2_INLINE uint32_t Pointer(uint32_t address) const {
    uint16_t pointer;
    std::memcpy(&pointer, &Ram(address), sizeof(pointer));
    return pointer;
  }
  EP2_INLINE uint32_t Result(uint32_t value) const {
    return flags().result = value & 255;
  }
  EP2_INLINE uint32_t CyclesAfter(uint32_t cycles) const {
    return (time >> 16) + cycles;
  }
  EP2_INLINE uint32_t Pc() const {
    return op - machine.cursor.ops + machine.cursor.pc_offset;
  }

  EP2_INLINE Status Advance(int length, uint32_t cycles) {
    op += length;
    time += Time(cycles);
    return kNext;
  }

  // After a write to a device, which has the cycle count.
  EP2_INLINE Status AdvanceTo(int length, uint32_t cycles) {
    Advance(length, cycles - CyclesAfter(0));
    return machine.tia.in_frame() ? kNext : kFrameOver;
  }

  EP2_INLINE Status Jump(uint32_t pc, uint32_t cycles) {
    Cursor& cursor = machine.cursor;
    const uint32_t index = machine.cartridge.At(pc) - cursor.image;
    cursor.pc_offset = pc - index;
    op = cursor.ops + index;
    time += Time(cycles);
    return kJumped;
  }

  // An access that may switch banks changes the code under the ops.
  template <bool kCalls>
  EP2_INLINE Status Reach(uint32_t address) const {
    if (!kCalls) return kNeedsCalls;
    return machine.cartridge.MaySwitch(address) ? kNeedsStock : kNext;
  }

  EP2_INLINE uint32_t ReadDevice(uint32_t address, uint32_t cycles,
                                 uint32_t bus) const {
    machine.cycles = CyclesAfter(cycles);
    return machine.Read(address, bus);
  }

  EP2_INLINE Status WriteDevice(uint32_t address, uint32_t value, int length,
                                uint32_t cycles) {
    machine.cycles = CyclesAfter(cycles);
    machine.Write(address, value);
    return AdvanceTo(length, machine.cycles);
  }
};

// Registers, and what else can be stored.

template <uint32_t Cpu::* kMember>
struct Register {
  EP2_INLINE static uint32_t Get(const Cpu& cpu) { return cpu.*kMember; }
  EP2_INLINE static void Set(Cpu& cpu, uint32_t value) {
    cpu.*kMember = cpu.Result(value);
  }
};
using A = Register<&Cpu::a>;
using X = Register<&Cpu::x>;
using Y = Register<&Cpu::y>;

struct AAndX {
  EP2_INLINE static uint32_t Get(const Cpu& cpu) { return cpu.a & cpu.x; }
  EP2_INLINE static void Set(Cpu& cpu, uint32_t value) {
    cpu.a = cpu.x = cpu.Result(value);
  }
};

struct StackPointer {
  EP2_INLINE static uint32_t Get(const Cpu& cpu) { return cpu.flags().stack; }
  EP2_INLINE static void Set(Cpu& cpu, uint32_t value) {
    cpu.flags().stack = value;
  }
};

struct StatusByte {
  EP2_INLINE static uint32_t Get(const Cpu& cpu) {
    return cpu.flags().Status();
  }
  EP2_INLINE static void Set(Cpu& cpu, uint32_t value) {
    cpu.flags().SetStatus(value);
  }
};

struct NoIndex {
  EP2_INLINE static uint32_t Get(const Cpu&) { return 0; }
};

// Addressing modes. kCycles is for a read, and kWriteCycles for a store.

constexpr bool HoldsPointer(uint32_t address) {
  return 128 <= address && address < 255;
}

struct Target {
  uint32_t address;
  uint32_t bus;           // the byte fetched last
  uint32_t crossing = 0;  // 1 if the index leads into the next page
};

template <int kBytes, int kReadCycles, int kStoreCycles = kReadCycles>
struct Mode {
  static constexpr int kLength = kBytes;
  static constexpr int kCycles = kReadCycles, kWriteCycles = kStoreCycles;
  static constexpr bool kMayBeRom = true;
  EP2_INLINE static bool IsRam(uint32_t address) {
    return Machine::IsRam(address);
  }
};

struct Immediate : Mode<2, 2> {};

template <typename Index>
struct ZeroPage : Mode<2, std::is_same_v<Index, NoIndex> ? 3 : 4> {
  static constexpr bool kMayBeRom = false;
  EP2_INLINE static bool IsRam(uint32_t address) { return address & 128; }
  EP2_INLINE static Target Find(const Cpu& cpu) {
    const uint32_t base = cpu.op->operand;
    return {(base + Index::Get(cpu)) & 255, base};
  }
};

// The decoder has seen that the address is in RAM.
struct ZeroPageRam : ZeroPage<NoIndex> {
  EP2_INLINE static bool IsRam(uint32_t) { return true; }
};

EP2_INLINE Target Indexed(uint32_t base, uint32_t index) {
  return {base + index, base >> 8, ((base & 255) + index) >> 8};
}

template <typename Index>
struct Absolute : Mode<3, 4, std::is_same_v<Index, NoIndex> ? 4 : 5> {
  EP2_INLINE static Target Find(const Cpu& cpu) {
    return Indexed(cpu.op->operand, Index::Get(cpu));
  }
};

// The decoder has seen that both bytes of the pointer are in RAM.
struct IndirectY : Mode<2, 5, 6> {
  EP2_INLINE static Target Find(const Cpu& cpu) {
    return Indexed(cpu.Pointer(cpu.op->operand), cpu.y);
  }
};

struct IndirectX : Mode<2, 6> {
  EP2_INLINE static Target Find(const Cpu& cpu) {
    return Indexed(cpu.Pointer(Location(cpu)), 0);
  }
  EP2_INLINE static uint32_t Location(const Cpu& cpu) {
    return (cpu.op->operand + cpu.x) & 255;
  }
};

// What reading instructions do with their value.

struct Use {
  static constexpr bool kHasDecimalMode = false;
};

template <typename To>
struct Load : Use {
  EP2_INLINE static void Apply(Cpu& cpu, uint32_t value) {
    To::Set(cpu, value);
  }
};

template <typename Operator>
struct Combine : Use {
  EP2_INLINE static void Apply(Cpu& cpu, uint32_t value) {
    A::Set(cpu, Operator()(cpu.a, value));
  }
};

template <typename With>
struct Compare : Use {
  EP2_INLINE static void Apply(Cpu& cpu, uint32_t value) {
    cpu.flags().carry = With::Get(cpu) >= value;
    cpu.Result(With::Get(cpu) - value);
  }
};

template <bool kSubtract>
struct Add {
  static constexpr bool kHasDecimalMode = true;
  EP2_INLINE static void Apply(Cpu& cpu, uint32_t value) {
    if (kSubtract) value ^= 255;
    const uint32_t sum = cpu.a + value + cpu.flags().carry;
    cpu.flags().overflow = (cpu.a ^ sum) & (value ^ sum) & 128;
    cpu.flags().carry = sum >> 8;
    A::Set(cpu, sum);
  }
};

struct TestBits : Use {
  EP2_INLINE static void Apply(Cpu& cpu, uint32_t value) {
    cpu.flags().result = (value & 128) << 8 | (value & cpu.a);
    cpu.flags().overflow = value & 64;
  }
};

struct Ignore : Use {
  EP2_INLINE static void Apply(Cpu&, uint32_t) {}
};

// What modifying instructions make of their value.

template <int kBy>
struct Count {
  EP2_INLINE static uint32_t Of(Cpu& cpu, uint32_t value) {
    return cpu.Result(value + kBy);
  }
};

template <bool kLeft, bool kRotates>
struct Shift {
  EP2_INLINE static uint32_t Of(Cpu& cpu, uint32_t value) {
    const uint32_t in = kRotates && cpu.flags().carry;
    cpu.flags().carry = kLeft ? value >> 7 : value & 1;
    return cpu.Result(kLeft ? value << 1 | in : value >> 1 | in << 7);
  }
};

struct DecrementAndCompare {
  EP2_INLINE static uint32_t Of(Cpu& cpu, uint32_t value) {
    Compare<A>::Apply(cpu, (value - 1) & 255);
    return (value - 1) & 255;
  }
};

// Instructions.

template <typename How, typename From>
struct Read {
  // ALE takes a cycle too many for this one.
  static constexpr int kCycles =
      From::kCycles + (std::is_same_v<How, Load<AAndX>> &&
                       std::is_base_of_v<ZeroPage<NoIndex>, From>);

  template <bool kCalls>
  EP2_INLINE static Status Run(Cpu& cpu) {
    if (How::kHasDecimalMode && cpu.flags().decimal) return kNeedsStock;
    if constexpr (std::is_same_v<From, IndirectX>) {
      if (!HoldsPointer(From::Location(cpu))) return kNeedsStock;
    }
    uint32_t value = cpu.op->operand, cycles = kCycles;
    if constexpr (!std::is_same_v<From, Immediate>) {
      const auto [address, bus, crossing] = From::Find(cpu);
      const Cartridge& cartridge = cpu.machine.cartridge;
      cycles += crossing;
      if (From::kMayBeRom && __builtin_expect(cartridge.IsPlain(address), 1)) {
        value = *cartridge.At(address);
      } else if (From::IsRam(address)) {
        value = cpu.Ram(address);
      } else {
        if (const Status status = cpu.Reach<kCalls>(address)) return status;
        value = cpu.ReadDevice(address, cycles, bus);
      }
    }
    How::Apply(cpu, value);
    return cpu.Advance(From::kLength, cycles);
  }
};

template <typename What, typename To>
struct Store {
  template <bool kCalls>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const uint32_t address = To::Find(cpu).address;
    if (To::IsRam(address)) {
      cpu.Ram(address) = What::Get(cpu);
      return cpu.Advance(To::kLength, To::kWriteCycles);
    }
    if (const Status status = cpu.Reach<kCalls>(address)) return status;
    return cpu.WriteDevice(address, What::Get(cpu), To::kLength,
                           To::kWriteCycles);
  }
};

// Two steps of a store to the zero page, whose register the decoder has seen.
template <typename What, int kRegister>
struct ChangeTia {
  template <bool kCalls>
  EP2_INLINE static Status Run(Cpu& cpu) {
    Tia& tia = cpu.machine.tia;
    const uint32_t cycles = cpu.CyclesAfter(3), value = What::Get(cpu);
    if (kCalls) return cpu.AdvanceTo(2, tia.Write<kRegister>(value, cycles));
    if (kRegister == kWsync || !tia.TryWrite<kRegister>(value, cycles)) {
      return kNeedsCalls;
    }
    return cpu.Advance(2, 3);
  }
};

template <typename What, int kRegister>
struct StoreToTia {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const uint32_t cycles = cpu.CyclesAfter(3);
    if (!cpu.machine.tia.TryIdleWrite<kRegister>(What::Get(cpu), cycles)) {
      return kNeedsCalls;
    }
    return cpu.Advance(
        2, kRegister == kWsync ? Tia::NextLine(cycles) - cycles + 3 : 3);
  }
};

template <typename How, typename At>
struct Modify {
  template <bool kCalls>
  EP2_INLINE static Status Run(Cpu& cpu) {
    constexpr int kCycles = At::kWriteCycles + 2;
    const Target target = At::Find(cpu);
    if (At::IsRam(target.address)) {
      uint8_t& byte = cpu.Ram(target.address);
      byte = How::Of(cpu, byte);
      return cpu.Advance(At::kLength, kCycles);
    }
    if (const Status status = cpu.Reach<kCalls>(target.address)) return status;
    const uint32_t old = cpu.ReadDevice(target.address, kCycles, target.bus);
    return cpu.WriteDevice(target.address, How::Of(cpu, old), At::kLength,
                           kCycles);
  }
};

template <typename How, typename Which>
struct ModifyRegister {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    Which::Set(cpu, How::Of(cpu, Which::Get(cpu)));
    return cpu.Advance(1, 2);
  }
};

template <typename From, typename To>
struct Transfer {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    To::Set(cpu, From::Get(cpu));
    return cpu.Advance(1, 2);
  }
};

template <bool Registers::* kFlag, bool kValue>
struct SetFlag {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    cpu.flags().*kFlag = kValue;
    return cpu.Advance(1, 2);
  }
};

struct Idle {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    return cpu.Advance(1, 2);
  }
};

enum Flag { kNegative, kOverflow, kCarry, kZero };

template <Flag kFlag, bool kWanted>
struct Branch {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const Registers& flags = cpu.flags();
    const bool set = kFlag == kNegative   ? flags.Negative()
                     : kFlag == kOverflow ? flags.overflow
                     : kFlag == kCarry    ? flags.carry
                                          : flags.Zero();
    if (set != kWanted) return cpu.Advance(2, 2);
    cpu.time += cpu.op->taken_time;
    cpu.op = reinterpret_cast<const Op*>(reinterpret_cast<const char*>(cpu.op) +
                                         cpu.op->operand);
    return kJumped;
  }
};

// For these two, the decoder has seen that the target is in the cartridge.
struct JumpTo {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    return cpu.Jump(cpu.op->operand, 3);
  }
};

struct Call {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const uint32_t stack = cpu.flags().stack, last_byte = cpu.Pc() + 2;
    if (stack <= 128) return kNeedsStock;
    cpu.Ram(stack) = last_byte >> 8;
    cpu.Ram(stack - 1) = last_byte;
    cpu.flags().stack = stack - 2;
    return cpu.Jump(cpu.op->operand, 6);
  }
};

// The decoder has seen that the pointer is in RAM.
struct JumpThrough {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const uint32_t target = cpu.Pointer(cpu.op->operand);
    return target & 0x1000 ? cpu.Jump(target, 5) : kNeedsStock;
  }
};

struct Return {
  template <bool>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const uint32_t stack = cpu.flags().stack;
    const uint32_t last_byte = cpu.Ram(stack + 1) | cpu.Ram(stack + 2) << 8;
    const Cartridge& cartridge = cpu.machine.cartridge;
    if (stack < 128 || stack > 253 || !cartridge.IsPlain(last_byte) ||
        !cartridge.IsPlain(last_byte + 1)) {
      return kNeedsStock;
    }
    cpu.flags().stack = stack + 2;
    return cpu.Jump(last_byte + 1, 6);
  }
};

// Games push onto the TIA's mirror to switch missiles and the ball.
template <typename What>
struct Push {
  template <bool kCalls>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const uint32_t stack = cpu.flags().stack;
    if (stack < 128 && !kCalls) return kNeedsCalls;
    cpu.flags().stack = stack - 1;
    if (stack < 128) return cpu.WriteDevice(stack, What::Get(cpu), 1, 3);
    cpu.Ram(stack) = What::Get(cpu);
    return cpu.Advance(1, 3);
  }
};

template <typename To, uint8_t kOpcode>
struct Pull {
  template <bool kCalls>
  EP2_INLINE static Status Run(Cpu& cpu) {
    const uint8_t stack = cpu.flags().stack, next = stack + 1;
    if (stack & next & 128) {
      To::Set(cpu, cpu.Ram(next));
    } else if (kCalls) {
      To::Set(cpu, cpu.ReadDevice(next, 4, cpu.ReadDevice(stack, 4, kOpcode)));
    } else {
      return kNeedsCalls;
    }
    cpu.flags().stack = next;
    return cpu.Advance(1, 4);
  }
};

// A read of the timer, then a branch back to it while the timer is from kFloor
// to kCeiling. Skips the rounds that are sure to branch, and then reads.
template <typename How, int kFloor, int kCeiling>
struct Wait {
  template <bool kCalls>
  EP2_INLINE static Status Run(Cpu& cpu) {
    if (!kCalls) return kNeedsCalls;
    const Riot& riot = cpu.machine.riot;
    const uint32_t read_at = cpu.CyclesAfter(4);
    if (riot.Timer(read_at) <= kCeiling) {
      const uint32_t round = Time(4) + cpu.op[3].taken_time;
      const int cycles = round >> 16;
      const int64_t rounds = std::min<int64_t>(
          (riot.CyclesAtOrAbove(kFloor, read_at) + cycles - 1) / cycles,
          (kDecodedInstructions - static_cast<uint16_t>(cpu.time)) / 2);
      if (rounds > 0) cpu.time += rounds * round;
    }
    return Read<How, Absolute<NoIndex>>::template Run<true>(cpu);
  }
};

}  // namespace ep2::atari::cpu

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_INSTRUCTIONS_H_
