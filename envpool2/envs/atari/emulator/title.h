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

namespace ep2::atari {

// The family defines this. It is called for each game as the library loads.
void RegisterGame(const std::string& rom_name);

// By palette index.
struct Palette {
  using Channel = std::array<uint8_t, 256>;
  Channel gray, rgb[3];
  uint8_t pixels[256][4];  // red, green, blue and padding
};

class Title {
 public:
  // Throws unless the file is the ROM that ALE knows as `name`.
  Title(const std::string& name, const std::string& rom_path);
  // For a caller with rules of its own, who knows the ROM by its checksum. Such
  // a title has no NewRules.
  Title(const std::string& name, const std::string& rom_path,
        const std::string& md5);
  Title(const Title&) = delete;
  Title& operator=(const Title&) = delete;

  std::unique_ptr<ale::RomSettings> NewRules() const {
    return std::unique_ptr<ale::RomSettings>(rules_->clone());
  }
  int rows() const { return console_.television().rows; }
  const Palette& palette() const { return palette_; }
  // From a screen of palette indices to three bytes a pixel.
  void Paint(const uint8_t* screen, uint8_t* rgb) const;
  const Controls& controls() const { return controls_; }
  int32_t paddle_limit() const { return paddle_limit_; }
  // A console just switched on, and the generator of its noise.
  const Console& console() const { return console_; }
  const Twister& noise() const { return noise_; }
  // Another such console, with other noise.
  Console SwitchOn(Twister& noise) const;

 private:
  struct Source;
  explicit Title(Source source);

  std::unique_ptr<ale::RomSettings> rules_;
  Rom rom_;
  Program program_;
  // As they are while a console is switched on.
  Television television_;
  int difficulty_;
  Controls controls_;
  Twister noise_;
  Console console_;
  Palette palette_{};
  int32_t paddle_limit_ = 790196;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_TITLE_H_
