// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/program.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <utility>

#include "envpool2/envs/atari/emulator/fusions.h"
#include "envpool2/envs/atari/emulator/handlers.h"
#include "envpool2/envs/atari/emulator/stock_cpu.h"
#include "envpool2/envs/atari/emulator/stock_tables.h"

namespace ep2::atari {
namespace {

using namespace cpu;
using Stock = ale::stella::M6502;

// The handlers for one opcode. The operand decides among them.
struct Form {
  Handler general = Leave;
  Handler zero_page_ram = nullptr;
  const Handler* tia = nullptr;  // by address
  // For waits on the timer, until it is: zero, negative, positive, run out.
  std::array<Handler, 4> waits = {};
};

template <template <typename, typename> class Instruction, typename How>
Form InMemory(Stock::AddressingMode mode) {
  switch (mode) {
    case Stock::Zero:
      return {Handle<true, Instruction<How, ZeroPage<NoIndex>>>,
              Handle<false, Instruction<How, ZeroPageRam>>};
    case Stock::ZeroX:
      return {Handle<false, Instruction<How, ZeroPage<X>>>};
    case Stock::ZeroY:
      return {Handle<false, Instruction<How, ZeroPage<Y>>>};
    case Stock::Absolute:
      return {Handle<false, Instruction<How, Absolute<NoIndex>>>};
    case Stock::AbsoluteX:
      return {Handle<false, Instruction<How, Absolute<X>>>};
    case Stock::AbsoluteY:
      return {Handle<false, Instruction<How, Absolute<Y>>>};
    case Stock::IndirectY:
      return {Handle<false, Instruction<How, IndirectY>>};
    default:
      return {};
  }
}

template <typename Instruction>
Form Only(Stock::AddressingMode) {
  return {Handle<false, Instruction>};
}

template <typename How>
Form Reading(Stock::AddressingMode mode) {
  if (mode == Stock::Immediate) return Only<Read<How, Immediate>>(mode);
  if (mode == Stock::Implied) return Only<Idle>(mode);
  if (mode == Stock::IndirectX) return Only<Read<How, IndirectX>>(mode);
  return InMemory<Read, How>(mode);
}

template <typename How>
Form Polling(Stock::AddressingMode mode) {
  Form form = Reading<How>(mode);
  if (mode != Stock::Absolute) return form;
  form.waits = {
      Handle<true, Wait<How, 1, 255>>, Handle<true, Wait<How, 0, 127>>,
      Handle<true, Wait<How, 128, 255>>, Handle<true, Wait<How, 0, 255>>};
  if (std::is_same_v<How, TestBits>) form.waits[0] = nullptr;  // Depends on A.
  return form;
}

template <typename What, int... kAddress>
const Handler* TiaHandlers(std::integer_sequence<int, kAddress...>) {
  static constexpr Handler kHandlers[] = {
      Handle<false, StoreToTia<What, TiaRegisterAt(kAddress)>>...};
  return kHandlers;
}

template <typename What>
Form Storing(Stock::AddressingMode mode) {
  Form form = InMemory<Store, What>(mode);
  if (mode == Stock::Zero) {
    form.tia = TiaHandlers<What>(std::make_integer_sequence<int, 64>());
  }
  return form;
}

// By ALE's mnemonics, in which undocumented instructions are in lower case.
std::array<Form, 256> AllForms() {
  using ShiftLeft = Shift<true, false>;
  using ShiftRight = Shift<false, false>;
  using RotateLeft = Shift<true, true>;
  using RotateRight = Shift<false, true>;
  static constexpr std::pair<const char*, Form (*)(Stock::AddressingMode)>
      kMakers[] = {
          {"LDA", Polling<Load<A>>},
          {"LDX", Polling<Load<X>>},
          {"LDY", Polling<Load<Y>>},
          {"BIT", Polling<TestBits>},
          {"lax", Reading<Load<AAndX>>},
          {"AND", Reading<Combine<std::bit_and<>>>},
          {"ORA", Reading<Combine<std::bit_or<>>>},
          {"EOR", Reading<Combine<std::bit_xor<>>>},
          {"ADC", Reading<Add<false>>},
          {"SBC", Reading<Add<true>>},
          {"CMP", Reading<Compare<A>>},
          {"CPX", Reading<Compare<X>>},
          {"CPY", Reading<Compare<Y>>},
          {"NOP", Reading<Ignore>},
          {"nop", Reading<Ignore>},
          {"STA", Storing<A>},
          {"STX", Storing<X>},
          {"STY", Storing<Y>},
          {"sax", InMemory<Store, AAndX>},
          {"INC", InMemory<Modify, Count<1>>},
          {"DEC", InMemory<Modify, Count<-1>>},
          {"ASL", InMemory<Modify, ShiftLeft>},
          {"LSR", InMemory<Modify, ShiftRight>},
          {"ROL", InMemory<Modify, RotateLeft>},
          {"ROR", InMemory<Modify, RotateRight>},
          {"dcp", InMemory<Modify, DecrementAndCompare>},
          {"ASLA", Only<ModifyRegister<ShiftLeft, A>>},
          {"LSRA", Only<ModifyRegister<ShiftRight, A>>},
          {"ROLA", Only<ModifyRegister<RotateLeft, A>>},
          {"RORA", Only<ModifyRegister<RotateRight, A>>},
          {"INX", Only<ModifyRegister<Count<1>, X>>},
          {"INY", Only<ModifyRegister<Count<1>, Y>>},
          {"DEX", Only<ModifyRegister<Count<-1>, X>>},
          {"DEY", Only<ModifyRegister<Count<-1>, Y>>},
          {"TAX", Only<Transfer<A, X>>},
          {"TAY", Only<Transfer<A, Y>>},
          {"TXA", Only<Transfer<X, A>>},
          {"TYA", Only<Transfer<Y, A>>},
          {"TSX", Only<Transfer<StackPointer, X>>},
          {"TXS", Only<Transfer<X, StackPointer>>},
          {"CLC", Only<SetFlag<&Registers::carry, false>>},
          {"SEC", Only<SetFlag<&Registers::carry, true>>},
          {"CLD", Only<SetFlag<&Registers::decimal, false>>},
          {"SED", Only<SetFlag<&Registers::decimal, true>>},
          {"CLV", Only<SetFlag<&Registers::overflow, false>>},
          {"BPL", Only<Branch<kNegative, false>>},
          {"BMI", Only<Branch<kNegative, true>>},
          {"BVC", Only<Branch<kOverflow, false>>},
          {"BVS", Only<Branch<kOverflow, true>>},
          {"BCC", Only<Branch<kCarry, false>>},
          {"BCS", Only<Branch<kCarry, true>>},
          {"BNE", Only<Branch<kZero, false>>},
          {"BEQ", Only<Branch<kZero, true>>},
          {"JMP", Only<JumpTo>},
          {"JSR", Only<Call>},
          {"RTS", Only<Return>},
          {"PHA", Only<Push<A>>},
          {"PHP", Only<Push<StatusByte>>},
          {"PLA", Only<Pull<A, 0x68>>},
          {"PLP", Only<Pull<StatusByte, 0x28>>},
  };
  std::array<Form, 256> forms;
  for (int opcode = 0; opcode < 256; ++opcode) {
    const std::string mnemonic = Stock::ourInstructionMnemonicTable[opcode];
    const Stock::AddressingMode mode = Stock::ourAddressingModeTable[opcode];
    for (const auto& [name, make] : kMakers) {
      if (mnemonic == name) forms[opcode] = make(mode);
    }
    if (mode == Stock::Indirect) forms[opcode] = Only<JumpThrough>(mode);
  }
  return forms;
}

int LengthOf(uint8_t opcode) {
  switch (Stock::ourAddressingModeTable[opcode]) {
    case Stock::Implied:
    case Stock::Invalid:
      return 1;
    case Stock::Absolute:
    case Stock::AbsoluteX:
    case Stock::AbsoluteY:
    case Stock::Indirect:
      return 3;
    default:
      return 2;
  }
}

// The handler for a read of the timer at `code`, if a branch back follows.
Handler WaitAt(const uint8_t* code, const Form& form) {
  constexpr uint8_t kBpl = 0x10, kBmi = 0x30, kBne = 0xd0, kBack = -5;
  const int address = code[1] | code[2] << 8, branch = code[3];
  if ((address & 0x1284) != 0x284 || code[4] != kBack) return nullptr;
  if (address & 1) return branch == kBpl ? form.waits[3] : nullptr;
  return branch == kBne   ? form.waits[0]
         : branch == kBpl ? form.waits[1]
         : branch == kBmi ? form.waits[2]
                          : nullptr;
}

// Decodes a run of the image that is mapped as a whole, and is plain to read.
// Ops that could lead out of it are left to the stock CPU.
void Decode(const uint8_t* image, int begin, int end, Op* ops) {
  static const std::array<Form, 256> forms = AllForms();
  std::vector<int> stretch(end + 1);
  for (int at = end - 1; at >= begin; --at) {
    const uint8_t* code = image + at;
    const int length = LengthOf(code[0]), next = at + length;
    if (next >= end || stretch[next] == kLongestStretch) continue;
    const Form& form = forms[code[0]];
    Op op{form.general, code[1] | (length == 3 ? code[2] << 8 : 0), 0};
    const Stock::AddressingMode mode = Stock::ourAddressingModeTable[code[0]];
    const bool jumps =
        op.run == Handle<false, JumpTo> || op.run == Handle<false, Call>;
    if (mode == Stock::Relative) {
      const int target = next + static_cast<int8_t>(code[1]);
      if (target < begin || target >= end) continue;
      op.operand = (target - at) * static_cast<int>(sizeof(Op));
      op.taken_time = Time((target ^ next) >> 8 ? 4 : 3);
    } else if (mode == Stock::IndirectY || mode == Stock::Indirect) {
      if (!HoldsPointer(op.operand)) continue;
    } else if (jumps) {
      if (!(op.operand & 0x1000)) continue;
    } else if (form.zero_page_ram && op.operand >= 128) {
      op.run = form.zero_page_ram;
    } else if (form.tia) {
      op.run = form.tia[op.operand & 63];
    } else if (length == 3 && ops[next].taken_time != 0) {
      if (const Handler wait = WaitAt(code, form)) op.run = wait;
    }
    ops[at] = op;
    if (op.run != Leave) stretch[at] = jumps ? 1 : stretch[next] + 1;
  }
  // Forwards, so that the ops after each are still single.
  for (int at = begin; at < end; ++at) {
    if (ops[at].run == Leave) continue;
    const Handler next = ops[at + LengthOf(image[at])].run;
    if (const Handler both = Fused(ops[at].run, next)) ops[at].run = both;
  }
}

}  // namespace

Program::Program(const Rom& rom)
    : image_(rom.image.data()), ops_(4096 * rom.banks, Op{Leave, 0, 0}) {
  for (int bank = 0; bank < 4096 * rom.banks; bank += 4096) {
    if (rom.scheme != Rom::kSlices) {
      Decode(image_, bank + rom.plain_begin, bank + rom.plain_end, ops_.data());
      continue;
    }
    for (int slice = bank; slice < bank + 4096; slice += 1024) {
      const int end = std::min(slice + 1024, 4096 + rom.plain_end);
      Decode(image_, slice, end, ops_.data());
    }
  }
}

void Program::Run(Machine& machine) const {
  // Bounds the stack where the compiler makes calls of the handlers' jumps.
  constexpr int kInstructionsPerPause = 1024;
  Cursor& cursor = machine.cursor;
  const Registers& registers = machine.cpu;
  cursor = {ops_.data(), image_, 0, 0, 0};

  while (machine.tia.in_frame() && !registers.jammed &&
         cursor.executed < kInstructionsPerRun) {
    if (cursor.executed < kDecodedInstructions && registers.pc & 0x1000) {
      cursor.pause_at = std::min(cursor.executed + kInstructionsPerPause,
                                 kDecodedInstructions);
      Cpu cpu{machine, nullptr, 0, registers.a, registers.x, registers.y};
      cpu.Jump(registers.pc, 0);
      cpu.time = Time(machine.cycles, cursor.executed);
      if (cpu.op->run != Leave) GoTo(cpu.op->run, cpu);
      if (!machine.tia.in_frame()) break;
    }
    RunStockInstruction(machine);
    ++cursor.executed;
  }
}

}  // namespace ep2::atari
