// SPDX-License-Identifier: GPL-2.0-only
// The ways in which the 104 games switch banks.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_CARTRIDGE_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_CARTRIDGE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "envpool2/archive.h"
#include "envpool2/envs/atari/emulator/dpc.h"
#include "envpool2/envs/atari/emulator/twister.h"

namespace ep2::atari {

// A cartridge's contents and wiring, which all its consoles share.
struct Rom {
  enum Scheme {
    kBanks,      // Touching a hotspot selects a 4 KB bank.
    kSlices,     // E0: a hotspot selects a 1 KB slice for one of three windows.
    kByAddress,  // FE: ALE goes by bit 13 of the address.
  };

  // `type` is ALE's name for the wiring.
  Rom(std::vector<uint8_t> contents, const std::string& type);

  std::vector<uint8_t> image;
  Scheme scheme = kBanks;
  int banks = 1, first_bank = 0;
  bool has_ram = false, has_dpc = false;
  // Within the 4 KB. Between the first two, a read only reads the image.
  int plain_begin = 0, plain_end = 0x1000, first_hotspot = 0x1000;
};

class Cartridge {
 public:
  explicit Cartridge(const Rom& rom);

  void Reset(Twister& random);
  void Rebase(uint32_t cycles) { dpc_.Rebase(cycles); }

  // The first takes any address; the others one of the cartridge's.
  bool IsPlain(uint32_t address) const {
    return (address & 0x1fff) - plain_begin_ < plain_size_;
  }
  bool MaySwitch(uint32_t address) const {
    return (address & 0x1fff) >= plain_begin_ + plain_size_;
  }
  const uint8_t* At(uint32_t address) const {
    return windows_[address >> 10 & 15] + (address & 1023);
  }
  uint8_t Read(uint16_t address, uint32_t cycles);
  void Write(uint16_t address, uint8_t value);

  const uint8_t* ram() const { return ram_; }
  void Snapshot(Archive& archive);

 private:
  void Touch(int offset);
  void Map();

  // By bits 10 to 13 of the address.
  const uint8_t* windows_[16] = {};
  uint32_t plain_begin_, plain_size_;
  const Rom* rom_;
  // The bank, or the three slices.
  uint8_t selected_[3] = {};
  uint8_t ram_[128] = {};
  Dpc dpc_;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_CARTRIDGE_H_
