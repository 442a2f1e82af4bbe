// What rendering.py needs to know of a game.
#include <cstdint>

#include "envpool2/envs/atari/emulator/title.h"

// Writes the 256 RGB colours, and returns the screen's rows; 0 on an error.
extern "C" __attribute__((visibility("default"))) int envpool2_atari_screen(
    const char* rom_name, const char* rom_path, uint8_t* colours) try {
  const ep2::atari::Title title(rom_name, rom_path);
  for (int index = 0; index < 256; ++index) {
    for (const auto& channel : title.palette().rgb) *colours++ = channel[index];
  }
  return title.rows();
} catch (...) {
  return 0;
}
