// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/controls.h"

#include <algorithm>
#include <iterator>

namespace ep2::atari {
namespace {

constexpr int U = Controls::kUp, D = Controls::kDown, L = Controls::kLeft,
              R = Controls::kRight, F = Controls::kFire;

// In the order of ale::Action.
constexpr int kDirections[] = {0,         F,         U,        R,     L,
                               D,         U | R,     U | L,    D | R, D | L,
                               U | F,     R | F,     L | F,    D | F, U | R | F,
                               U | L | F, D | R | F, D | L | F};

int32_t CyclesToCharge(int32_t resistance) {
  if (resistance == 0) return TiaInputs::kAlways;
  return static_cast<int32_t>(1.6 * resistance * 0.01e-6 * 1.19e6);
}

}  // namespace

int Controls::DirectionsOf(ale::Action action) {
  return action < ale::PLAYER_B_NOOP ? kDirections[action] : 0;
}

ale::Action Controls::ActionOf(int directions) {
  return static_cast<ale::Action>(
      std::find(std::begin(kDirections), std::end(kDirections), directions) -
      kDirections);
}

Inputs Controls::InputsOf(const Hands& hands) const {
  Inputs inputs{};
  int both_ports = 0;
  for (int side : {0, 1}) {
    const int port = swap_ports ^ side;
    int32_t* pair = inputs.tia.cycles_to_charge + 2 * port;
    int pins = 0;
    std::fill_n(pair, 2, TiaInputs::kNever);
    if (paddles[side]) {
      for (int player : {2 * side, 2 * side + 1}) {
        const int place = player % 2 ^ swap_paddles;
        pair[place] = CyclesToCharge(hands.paddles[player]);
        if (DirectionsOf(hands.actions[player]) & kFire)
          pins |= place ? kLeft : kRight;
      }
    } else if (!any_paddles()) {
      const int directions = DirectionsOf(hands.actions[side]);
      pins = directions & ~kFire;
      inputs.tia.fire[port] = directions & kFire;
    }
    both_ports |= port == 0 ? pins << 4 : pins;
  }
  inputs.riot.joysticks = ~both_ports;
  inputs.riot.switches = hands.difficulty << 6 | 0x34 | colour << 3 |
                         !hands.select << 1 | (hands.actions[0] != ale::RESET);
  return inputs;
}

}  // namespace ep2::atari
