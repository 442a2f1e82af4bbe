// SPDX-License-Identifier: GPL-2.0-only
// All the chips of a console, and the bus between them. A copy runs on alone.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_MACHINE_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_MACHINE_H_

#include <cstdint>

#include "envpool2/archive.h"
#include "envpool2/envs/atari/emulator/cartridge.h"
#include "envpool2/envs/atari/emulator/riot.h"
#include "envpool2/envs/atari/emulator/tia.h"
#include "envpool2/envs/atari/emulator/twister.h"

namespace ep2::atari {

struct Registers {
  static constexpr uint8_t kInterrupt = 4, kDecimal = 8, kOverflow = 64;

  bool Zero() const { return (result & 255) == 0; }
  bool Negative() const { return result & 0x8080; }

  uint8_t Status() const {
    return Negative() << 7 | overflow << 6 | 0x30 | decimal << 3 |
           interrupt << 2 | Zero() << 1 | carry;
  }

  void SetStatus(uint8_t status) {
    result = (status & 0x80) << 8 | (~status & 2);
    overflow = status & kOverflow;
    decimal = status & kDecimal;
    interrupt = status & kInterrupt;
    carry = status & 1;
  }

  // Stands for two flags. Bit 15 makes it negative even where it is zero.
  uint32_t result;
  bool carry, overflow, decimal, interrupt;
  uint8_t a, x, y, stack;
  uint16_t pc;
  // Kept by the stock CPU alone, for a program that strays into the TIA.
  uint8_t bus;
  bool jammed;  // by an illegal opcode, until the next reset
};

struct Inputs {
  TiaInputs tia;
  RiotInputs riot;
};

struct Op;

// Where the pre-decoded code is, and how far it may run. Not state.
struct Cursor {
  const Op* ops;
  const uint8_t* image;
  // What to add to the index of an op to get the program counter.
  uint32_t pc_offset;
  uint16_t executed, pause_at;
};

struct Machine {
  explicit Machine(const Rom& rom) : cartridge(rom) {}

  static bool IsRam(uint32_t address) { return (address & 0x1280) == 0x80; }

  // `bus` is the last byte on the bus, which shows in the TIA's unused bits.
  uint8_t Read(uint16_t address, uint8_t bus) {
    if (address & 0x1000) return cartridge.Read(address, cycles);
    if (!(address & 0x80)) return tia.Read(address, cycles, bus, inputs.tia);
    if (address & 0x200) return riot.Read(address, cycles, inputs.riot);
    return ram[address & 127];
  }

  // WSYNC halts the CPU only after a read.
  void Write(uint16_t address, uint8_t value, bool after_read = true) {
    if (address & 0x1000) {
      cartridge.Write(address, value);
    } else if (!(address & 0x80)) {
      const uint32_t resumed = tia.Write(address, value, cycles);
      if (after_read) cycles = resumed;
    } else if (address & 0x200) {
      riot.Write(address, value, cycles);
    } else {
      ram[address & 127] = value;
    }
  }

  void Reset(const Television& television, Twister& random) {
    cycles = 0;
    riot.Reset(random.Next());
    tia.Reset(television);
    cartridge.Reset(random);
    cpu = {};
    cpu.stack = 255;
    cpu.SetStatus(0);
    cpu.pc = Read(0xfffc, 0);
    cpu.pc |= Read(0xfffd, 0) << 8;
  }

  void StartFrame() {
    const uint32_t first = tia.StartFrame(cycles);
    riot.Rebase(cycles - first);
    cartridge.Rebase(cycles - first);
    cycles = first;
  }

  // The inputs are set anew for each frame.
  void Snapshot(Archive& archive) {
    uint8_t status = cpu.Status();
    archive.Field("ram", ram, archive.kWritable);
    archive(cpu.a, cpu.x, cpu.y, cpu.stack, status, cpu.jammed, cpu.pc, cycles);
    cpu.SetStatus(status);
    riot.Snapshot(archive);
    tia.Snapshot(archive);
    cartridge.Snapshot(archive);
  }

  Registers cpu{};
  uint32_t cycles = 0;
  uint8_t ram[128] = {};
  Cursor cursor{};
  Inputs inputs{};
  Riot riot{};
  Cartridge cartridge;
  Tia tia{};
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_MACHINE_H_
