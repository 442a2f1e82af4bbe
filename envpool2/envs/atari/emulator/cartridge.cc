// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/cartridge.h"

#include <stdexcept>
#include <utility>

namespace ep2::atari {

Rom::Rom(std::vector<uint8_t> contents, const std::string& type)
    : image(std::move(contents)) {
  if (type == "2K") {
    image.resize(4096);
    std::copy_n(image.begin(), 2048, image.begin() + 2048);
  } else if (type == "F8" || type == "F8SC" || type == "DPC") {
    banks = 2;
    first_bank = 1;
    plain_end = first_hotspot = 0xff8;
  } else if (type == "F6" || type == "F6SC") {
    banks = 4;
    plain_end = first_hotspot = 0xff6;
  } else if (type == "E0") {
    scheme = kSlices;
    banks = 2;
    plain_end = first_hotspot = 0xfe0;
  } else if (type == "FE") {
    scheme = kByAddress;
    banks = 2;
  } else if (type != "4K") {
    throw std::invalid_argument("no game has a cartridge of type " + type);
  }
  has_ram = type == "F8SC" || type == "F6SC";
  has_dpc = type == "DPC";
  if (has_ram) plain_begin = 0x100;
  if (has_dpc) {
    plain_begin = 0x80;
    plain_end = 0xfc0;  // ALE ticks the chip for all of the hotspots' page.
  }
}

Cartridge::Cartridge(const Rom& rom)
    : plain_begin_(0x1000 + rom.plain_begin),
      plain_size_(rom.plain_end - rom.plain_begin),
      rom_(&rom) {
  Map();
}

void Cartridge::Reset(Twister& random) {
  if (rom_->has_ram) {
    for (uint8_t& byte : ram_) byte = random.Next();
  }
  dpc_.Reset();
  selected_[0] = rom_->first_bank;
  for (int i = 0; i < 3 && rom_->scheme == Rom::kSlices; ++i) {
    selected_[i] = 4 + i;
  }
  Map();
}

uint8_t Cartridge::Read(uint16_t address, uint32_t cycles) {
  if (IsPlain(address)) return *At(address);
  const int offset = address & 0xfff;
  if (rom_->has_dpc) {
    dpc_.Tick();
    if (offset < 0x40) return dpc_.Read(offset, cycles, &rom_->image[8192]);
  }
  if (rom_->has_ram && offset >> 7 == 1) return ram_[offset & 127];
  Touch(offset);
  return *At(address);
}

void Cartridge::Write(uint16_t address, uint8_t value) {
  const int offset = address & 0xfff;
  if (rom_->has_dpc) {
    dpc_.Tick();
    if (offset >> 6 == 1) dpc_.Write(offset, value);
  }
  if (rom_->has_ram && offset < 128) ram_[offset] = value;
  Touch(offset);
}

void Cartridge::Touch(int offset) {
  const int hotspot = offset - rom_->first_hotspot;
  if (hotspot < 0) return;
  if (rom_->scheme == Rom::kSlices) {
    if (hotspot < 24) selected_[hotspot / 8] = hotspot % 8;
  } else if (hotspot < rom_->banks) {
    selected_[0] = hotspot;
  }
  Map();
}

void Cartridge::Map() {
  for (int i = 0; i < 4; ++i) {
    int low = 4 * selected_[0] + i, high = low;
    if (rom_->scheme == Rom::kSlices) low = high = i < 3 ? selected_[i] : 7;
    if (rom_->scheme == Rom::kByAddress) low = 4 + (high = i);
    windows_[4 + i] = &rom_->image[1024 * low];
    windows_[12 + i] = &rom_->image[1024 * high];
  }
}

void Cartridge::Snapshot(Archive& archive) {
  const int choices = rom_->scheme == Rom::kSlices ? 8 : rom_->banks;
  for (uint8_t& selected : selected_) archive.Bounded(selected, 0, choices - 1);
  if (rom_->has_ram) archive(ram_);
  if (rom_->has_dpc) dpc_.Snapshot(archive);
  Map();
}

}  // namespace ep2::atari
