// SPDX-License-Identifier: GPL-2.0-only
// What a player does, as levels on the console's pins.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_CONTROLS_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_CONTROLS_H_

#include <cstdint>

#include "ale/common/Constants.h"
#include "envpool2/envs/atari/emulator/machine.h"

namespace ep2::atari {

struct Hands {
  ale::Action action = ale::PLAYER_A_NOOP;  // or RESET
  bool select = false;
  int difficulty = 0;
  // The resistances of the player's paddle, and of the one beside it.
  int32_t paddle = 0, idle_paddle = 0;
};

struct Controls {
  enum Direction { kUp = 1, kDown = 2, kLeft = 4, kRight = 8, kFire = 16 };
  static int DirectionsOf(ale::Action action);
  static ale::Action ActionOf(int directions);

  bool any_paddles() const { return paddles[0] || paddles[1]; }
  Inputs InputsOf(const Hands& hands) const;

  // The player's controller, and the other.
  bool paddles[2];
  bool swap_ports, swap_paddles, colour;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_CONTROLS_H_
