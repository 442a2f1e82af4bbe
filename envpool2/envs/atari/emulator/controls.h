// SPDX-License-Identifier: GPL-2.0-only
// What the players do, as levels on the console's pins.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_CONTROLS_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_CONTROLS_H_

#include <array>
#include <cstdint>

#include "ale/common/Constants.h"
#include "envpool2/envs/atari/emulator/machine.h"

namespace ep2::atari {

// Each of the two ports takes a joystick or a pair of paddles.
inline constexpr int kMostPlayers = 4;
using Actions = std::array<ale::Action, kMostPlayers>;

// Resistances.
inline constexpr int32_t kPaddleMin = 27450, kPaddleStep = 23000;

struct Hands {
  Actions actions{};  // the first may be RESET
  bool select = false;
  int difficulty = 0;
  std::array<int32_t, kMostPlayers> paddles{};
};

struct Controls {
  enum Direction { kUp = 1, kDown = 2, kLeft = 4, kRight = 8, kFire = 16 };
  static int DirectionsOf(ale::Action action);
  static ale::Action ActionOf(int directions);

  bool any_paddles() const { return paddles[0] || paddles[1]; }
  Inputs InputsOf(const Hands& hands) const;

  // The first player's port, and the other.
  bool paddles[2];
  bool swap_ports, swap_paddles, colour;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_CONTROLS_H_
