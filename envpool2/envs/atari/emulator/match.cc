// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/match.h"

#include <algorithm>
#include <stdexcept>

namespace ep2::atari {

Match::Match(const Title& title, const MatchRules& rules, Setup setup)
    : title_(title), rules_(rules), setup_(setup), console_(title.console()) {}

void Match::Load(const Twister& noise) {
  // The reference seeds again after it has switched the console on.
  noise_ = noise;
  console_ = title_.SwitchOn(noise_);
  noise_ = noise;
  Restart(rules_.first_mode);
}

void Match::Restart(int mode) {
  menu_moves_ = 0;
  hands_.paddles.fill((kPaddleMin + title_.paddle_limit()) / 2);
  console_.Reset(noise_);
  Emulate({}, 60);
  PressReset();
  board_ = {};
  rules_.choose_mode(*this, mode);
  PressReset();
  PressReset();
  for (int player : {0, 1}) {
    Actions actions{};
    for (ale::Action action : rules_.opening) {
      actions[player] = action;
      Emulate(actions);
    }
    Emulate({});
  }
}

void Match::Act(const Actions& actions, bool wanted) {
  // The reference draws whether each action sticks, though none ever does.
  for (int player = 0; player < setup_.players; ++player) noise_.Next();
  Emulate(actions, 1, wanted);
}

// More frames than one are for actions that move no paddle.
void Match::Emulate(const Actions& actions, int frames, bool wanted) {
  hands_.actions = actions;
  for (int player = 0; player < setup_.players; ++player) {
    const int directions = Controls::DirectionsOf(actions[player]);
    int32_t& paddle = hands_.paddles[player];
    if (directions & Controls::kLeft) paddle += kPaddleStep;
    if (directions & Controls::kRight) paddle -= kPaddleStep;
    paddle = std::clamp(paddle, kPaddleMin, title_.paddle_limit());
  }
  const Inputs inputs = title_.controls().InputsOf(hands_);
  for (int frame = 0; frame < frames; ++frame) {
    console_.RunFrame(inputs, wanted);
    board_.rewards = {};
    rules_.judge(ram(), setup_.mode, board_);
  }
  ReadOutRam();
}

// The reference copies the RAM over the bus, which keeps the last byte.
void Match::ReadOutRam() { console_.machine().cpu.bus = ram()[0xff]; }

// After writes to the RAM, a menu may never show the mode.
void Match::LimitMenuTime() {
  if (++menu_moves_ > 20000) {
    throw std::runtime_error("the game's menu does not get to its mode");
  }
}

void Match::PressReset() { Emulate({ale::RESET}, 4); }

void Match::Select(int frames) {
  LimitMenuTime();
  const Inputs inputs =
      title_.controls().InputsOf({.select = true, .paddles = hands_.paddles});
  for (int frame = 0; frame < frames; ++frame) console_.RunFrame(inputs, false);
  ReadOutRam();
  Emulate({});
}

void Match::Push(ale::Action action) {
  LimitMenuTime();
  Act({action}, false);
  Act({}, false);
}

void Match::Snapshot(Archive& archive) {
  console_.Snapshot(archive);
  archive.Field("noise", noise_);
  for (int32_t& paddle : hands_.paddles) {
    archive.Bounded(paddle, kPaddleMin, title_.paddle_limit());
  }
  for (bool& out : board_.out) archive(out);
  archive(board_.over, board_.scores, board_.turn, board_.waited);
  if (archive.loading()) ReadOutRam();
}

}  // namespace ep2::atari
