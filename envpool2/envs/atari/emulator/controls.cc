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
  const int directions = DirectionsOf(hands.action), port = swap_ports;
  Inputs inputs{};
  for (int side : {0, 1}) {
    std::fill_n(inputs.tia.cycles_to_charge + 2 * (port ^ side), 2,
                paddles[side] ? TiaInputs::kAlways : TiaInputs::kNever);
  }
  int pins = 0;
  if (paddles[0]) {
    int32_t* pair = inputs.tia.cycles_to_charge + 2 * port;
    pair[swap_paddles] = CyclesToCharge(hands.paddle);
    pair[!swap_paddles] = CyclesToCharge(hands.idle_paddle);
    if (directions & kFire) pins = swap_paddles ? kLeft : kRight;
  } else if (!any_paddles()) {
    pins = directions & ~kFire;
    inputs.tia.fire[port] = directions & kFire;
  }
  inputs.riot.joysticks = ~(port == 0 ? pins << 4 : pins);
  inputs.riot.switches = hands.difficulty << 6 | 0x34 | colour << 3 |
                         !hands.select << 1 | (hands.action != ale::RESET);
  return inputs;
}

}  // namespace ep2::atari
