// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/title.h"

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
  Source(const std::string& name, const std::string& path)
      : image(ReadRom(path)), rules(ale::buildRomRLWrapper(name, "")) {
    const std::string md5 = MD5(image.data(), image.size());
    if (!rules || md5 != rules->md5()) {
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

Title::Title(Source source)
    : rules_(std::move(source.rules)),
      rom_(std::move(source.image), source.type),
      program_(rom_),
      television_{std::stoi(source.properties.get(Display_YStart)),
                  std::stoi(source.properties.get(Display_Height)), false,
                  source.Is(Emulation_HmoveBlanks, "YES")},
      controls_{{source.Is(Controller_Left, "PADDLES"),
                 source.Is(Controller_Right, "PADDLES")},
                !source.Is(Console_SwapPorts, "NO"),
                source.Is(Controller_SwapPaddles, "YES"),
                source.Is(Console_TelevisionType, "COLOR")},
      noise_(kNoiseSeed),
      console_(rom_, program_, television_) {
  SwitchOn(source.properties);
  Settings settings;
  rules_->modifyEnvironmentSettings(settings);
  if (settings.values.count("paddle_max")) {
    paddle_limit_ = settings.values["paddle_max"];
  }
  // Even entries are colours, and each is followed by its gray.
  const uint32_t* colours =
      television_.pal ? ale::PALPalette : ale::NTSCPalette;
  for (int index = 0; index < 256; ++index) {
    if (index < 255) palette_.gray[index] = colours[index + 1];
    for (int channel = 0; channel < 3; ++channel) {
      palette_.rgb[channel][index] = colours[index] >> (16 - 8 * channel);
    }
  }
}

// ALE tells PAL from NTSC by running the game, which leaves traces in the RAM.
void Title::SwitchOn(const Properties& properties) {
  for (uint8_t& byte : console_.machine().ram) byte = noise_.Next();
  noise_.Next();
  console_.Reset(noise_);
  Hands hands;
  hands.difficulty = (properties.get(Console_LeftDifficulty) != "B") |
                     (properties.get(Console_RightDifficulty) != "B") << 1;
  int long_frames = 0;
  for (int frame = 0; frame < 60; ++frame) {
    console_.RunFrame(controls_.InputsOf(hands), false);
    const int lines = console_.machine().cycles / kCyclesPerLine;
    long_frames += frame >= 30 && lines > 285;
  }
  television_.pal = long_frames >= 15;
  if (television_.pal && television_.rows == 210) television_.rows = 250;
  console_.set_television(television_);
  console_.Reset(noise_);
}

}  // namespace ep2::atari
