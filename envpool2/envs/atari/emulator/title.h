// SPDX-License-Identifier: GPL-2.0-only
// All that the consoles of one game share.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_TITLE_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_TITLE_H_

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ale/games/RomSettings.hpp"
#include "envpool2/envs/atari/emulator/console.h"
#include "envpool2/envs/atari/emulator/controls.h"

namespace ale::stella {
class Properties;
}

namespace ep2::atari {

// The family defines this. It is called for each game as the library loads.
void RegisterGame(const std::string& rom_name);

// By palette index.
struct Palette {
  using Channel = std::array<uint8_t, 256>;
  Channel gray, rgb[3];
};

class Title {
 public:
  // Throws unless the file is the ROM that ALE knows as `name`.
  Title(const std::string& name, const std::string& rom_path);
  Title(const Title&) = delete;
  Title& operator=(const Title&) = delete;

  std::unique_ptr<ale::RomSettings> NewRules() const {
    return std::unique_ptr<ale::RomSettings>(rules_->clone());
  }
  int rows() const { return television_.rows; }
  const Palette& palette() const { return palette_; }
  const Controls& controls() const { return controls_; }
  int32_t paddle_limit() const { return paddle_limit_; }
  // A console just switched on, and the generator of its noise.
  const Console& console() const { return console_; }
  const Twister& noise() const { return noise_; }

 private:
  struct Source;
  explicit Title(Source source);
  void SwitchOn(const ale::stella::Properties& properties);

  std::unique_ptr<ale::RomSettings> rules_;
  Rom rom_;
  Program program_;
  Television television_;
  Controls controls_;
  Twister noise_;
  Console console_;
  Palette palette_{};
  int32_t paddle_limit_ = 790196;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_TITLE_H_
