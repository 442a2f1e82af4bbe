// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/title.h"

#include <cstring>
#include <fstream>
#include <stdexcept>
#include <utility>

#include "ale/emucore/MD5.hxx"
#include "ale/emucore/Props.hxx"
#include "ale/emucore/PropsSet.hxx"
#include "ale/games/Roms.hpp"
#include "envpool2/envs/atari/emulator/stock_tables.h"

namespace ep2::atari {

using namespace ale::stella;

namespace {

constexpr uint32_t kNoiseSeed = 4753849;  // ALE's system_random_seed

std::vector<uint8_t> ReadRom(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::invalid_argument("cannot read the ROM " + path);
  std::vector<uint8_t> image(32768);
  file.read(reinterpret_cast<char*>(image.data()), image.size());
  image.resize(file.gcount());
  return image;
}

}  // namespace

struct Title::Source {
  // Without a checksum, it takes ALE's rules and theirs.
  Source(const std::string& name, const std::string& path, std::string md5 = "")
      : image(ReadRom(path)) {
    if (md5.empty()) rules.reset(ale::buildRomRLWrapper(name, ""));
    if (rules) md5 = rules->md5();
    if (md5 != MD5(image.data(), image.size())) {
      throw std::invalid_argument(path + " is not the ROM of " + name);
    }
    PropertiesSet().getMD5(md5, properties);
    type = ale::stella::Cartridge::autodetectType(image.data(), image.size());
    PrepareShapes();
  }

  bool Is(PropertyType key, const char* value) const {
    return properties.get(key) == value;
  }

  std::vector<uint8_t> image;
  std::unique_ptr<ale::RomSettings> rules;
  Properties properties;
  std::string type;
};

Title::Title(const std::string& name, const std::string& rom_path)
    : Title(Source(name, rom_path)) {}

Title::Title(const std::string& name, const std::string& rom_path,
             const std::string& md5)
    : Title(Source(name, rom_path, md5)) {}

Title::Title(Source source)
    : rules_(std::move(source.rules)),
      rom_(std::move(source.image), source.type),
      program_(rom_),
      television_{std::stoi(source.properties.get(Display_YStart)),
                  std::stoi(source.properties.get(Display_Height)), false,
                  source.Is(Emulation_HmoveBlanks, "YES")},
      difficulty_((source.Is(Console_LeftDifficulty, "B") ? 0 : 1) |
                  (source.Is(Console_RightDifficulty, "B") ? 0 : 2)),
      controls_{{source.Is(Controller_Left, "PADDLES"),
                 source.Is(Controller_Right, "PADDLES")},
                !source.Is(Console_SwapPorts, "NO"),
                source.Is(Controller_SwapPaddles, "YES"),
                source.Is(Console_TelevisionType, "COLOR")},
      noise_(kNoiseSeed),
      console_(SwitchOn(noise_)) {
  Settings settings;
  if (rules_) rules_->modifyEnvironmentSettings(settings);
  if (settings.values.count("paddle_max")) {
    paddle_limit_ = settings.values["paddle_max"];
  }
  // Even entries are colours, and each is followed by its gray.
  const uint32_t* colours =
      console_.television().pal ? ale::PALPalette : ale::NTSCPalette;
  for (int index = 0; index < 256; ++index) {
    if (index < 255) palette_.gray[index] = colours[index + 1];
    for (int channel = 0; channel < 3; ++channel) {
      palette_.pixels[index][channel] = palette_.rgb[channel][index] =
          colours[index] >> (16 - 8 * channel);
    }
  }
}

void Title::Paint(const uint8_t* screen, uint8_t* __restrict rgb) const {
  constexpr int kLast = kScreenWidth - 1, kRowBytes = 3 * kScreenWidth;
  for (int row = 0; row < rows();
       ++row, screen += kScreenWidth, rgb += kRowBytes) {
    if (row > 0 &&
        std::memcmp(screen, screen - kScreenWidth, kScreenWidth) == 0) {
      std::memcpy(rgb, rgb - kRowBytes, kRowBytes);
      continue;
    }
    // The next pixel overwrites the padding.
    for (int x = 0; x < kLast; ++x) {
      std::memcpy(rgb + 3 * x, palette_.pixels[screen[x]], 4);
    }
    std::memcpy(rgb + 3 * kLast, palette_.pixels[screen[kLast]], 3);
  }
}

// ALE tells PAL from NTSC by running the game, which leaves traces in the RAM.
Console Title::SwitchOn(Twister& noise) const {
  Console console(rom_, program_, television_);
  for (uint8_t& byte : console.machine().ram) byte = noise.Next();
  noise.Next();
  console.Reset(noise);
  const Inputs inputs = controls_.InputsOf({.difficulty = difficulty_});
  int long_frames = 0;
  for (int frame = 0; frame < 60; ++frame) {
    console.RunFrame(inputs, false);
    const int lines = console.machine().cycles / kCyclesPerLine;
    long_frames += frame >= 30 && lines > 285;
  }
  Television television = television_;
  television.pal = long_frames >= 15;
  if (television.pal && television.rows == 210) television.rows = 250;
  console.set_television(television);
  console.Reset(noise);
  return console;
}

}  // namespace ep2::atari
