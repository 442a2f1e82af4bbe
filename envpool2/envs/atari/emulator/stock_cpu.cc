// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/stock_cpu.h"

#include <array>

#include "envpool2/envs/atari/emulator/stock_tables.h"

namespace ep2::atari {
namespace {

// From BCD, then to BCD. ALE's SBC indexes from the second into the first.
constexpr auto kDecimalTables = [] {
  std::array<uint8_t, 512> tables{};
  for (int i = 0; i < 256; ++i) {
    tables[i] = i / 16 * 10 + i % 16;
    tables[256 + i] = i % 100 / 10 * 16 + i % 10;
  }
  return tables;
}();

// Has the names that M6502Low.ins uses.
class StockCpu {
 public:
  explicit StockCpu(Machine& machine) : machine_(machine), cpu_(machine.cpu) {}

  [[gnu::always_inline]] void Run() {
    uint16_t operandAddress = 0;
    uint8_t operand = 0;
    const uint8_t opcode = peek(PC++);
    incrementCycles(
        ale::stella::M6502::ourInstructionProcessorCycleTable[opcode]);
    switch (opcode) {
#include "ale/emucore/M6502Low.ins"
      default:
        cpu_.jammed = true;
    }
    StoreResult();
  }

 private:
  static constexpr uint32_t mySystemCyclesPerProcessorCycle = 1;
  static constexpr const uint8_t* ourBCDTable[2] = {&kDecimalTables[0],
                                                    &kDecimalTables[256]};

  void incrementCycles(uint32_t cycles) { machine_.cycles += cycles; }

  [[gnu::noinline]] uint8_t peek(uint16_t address) {
    after_read_ = true;
    const Cartridge& cartridge = machine_.cartridge;
    return bus_ = cartridge.IsPlain(address) ? *cartridge.At(address)
                                             : machine_.Read(address, bus_);
  }

  [[gnu::noinline]] void poke(uint16_t address, uint8_t value) {
    machine_.Write(address, value, after_read_);
    after_read_ = false;
    bus_ = value;
  }

  void StoreResult() { cpu_.result = N << 15 | notZ; }

  uint8_t PS() {
    StoreResult();
    return cpu_.Status();
  }

  void PS(uint8_t status) {
    cpu_.SetStatus(status);
    N = cpu_.Negative();
    notZ = !cpu_.Zero();
  }

  Machine& machine_;
  Registers& cpu_;
  StockCpu* const mySystem = this;
  uint8_t &A = cpu_.a, &X = cpu_.x, &Y = cpu_.y, &SP = cpu_.stack;
  uint16_t& PC = cpu_.pc;
  bool &V = cpu_.overflow, &D = cpu_.decimal, &I = cpu_.interrupt,
       &C = cpu_.carry;
  bool N = cpu_.Negative(), notZ = !cpu_.Zero(), B = true;
  uint8_t& bus_ = cpu_.bus;
  bool after_read_ = true;
};

}  // namespace

void RunStockInstruction(Machine& machine) { StockCpu(machine).Run(); }

}  // namespace ep2::atari
