// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/game.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ep2::atari {
namespace {

constexpr ale::Action kNoop = ale::PLAYER_A_NOOP;

}  // namespace

Game::Game(const Title& title, const Setup& setup)
    : title_(title),
      setup_(setup),
      console_(title.console()),
      memory_(console_.machine().ram, console_.machine().cartridge.ram(),
              &console_.machine().cpu.bus),
      rules_(title.NewRules()) {
  hands_.difficulty = setup.difficulty;
  // The paddle beside the player's stays in the middle.
  hands_.paddles[0] = hands_.paddles[1] =
      (kPaddleMin + title.paddle_limit()) / 2;
}

void Game::Load(const Twister& random) {
  console_ = title_.console();
  noise_ = title_.noise();
  rules_ = title_.NewRules();
  random_ = random;
  frames_ = 0;
  held_strength_ = 1;
  Restart(rules_->getDefaultMode(), 0);
}

void Game::Restart(int mode, int difficulty) {
  frames_since_restart_ = menu_moves_ = 0;
  hands_.difficulty = difficulty;
  hands_.paddles[0] = hands_.paddles[1];
  console_.Reset(noise_);
  Emulate(kNoop, 1, false, 60);
  softReset();
  rules_->reset();
  rules_->setMode(mode, memory_,
                  std::make_unique<ale::StellaEnvironmentWrapper>(
                      static_cast<ale::StellaEnvironment&>(*this)));
  softReset();
  for (ale::Action action : rules_->getStartingActions()) {
    Emulate(action, 1, false);
  }
}

int32_t Game::Act(ale::Action action, float paddle_strength, bool wanted) {
  if (random_.Next() * 0x1p-32 >= setup_.sticky_chance) {
    held_action_ = action;
    held_strength_ = paddle_strength;
  }
  random_.Next();  // ALE draws for the second player too.
  if (over()) return 0;
  const auto held = static_cast<ale::Action>(held_action_);
  Emulate(rules_->isLegal(held) ? held : kNoop, held_strength_, wanted);
  CountFrame();
  return rules_->getReward();
}

void Game::Emulate(ale::Action action, float paddle_strength, bool wanted,
                   int frames) {
  const int directions = Controls::DirectionsOf(action);
  if (title_.controls().any_paddles()) {
    // fmin also makes a number of a loaded NaN.
    const auto step = static_cast<int32_t>(
        kPaddleStep * std::fmin(std::fabs(double{paddle_strength}), 1000));
    if (directions & Controls::kLeft) hands_.paddles[0] += step;
    if (directions & Controls::kRight) hands_.paddles[0] -= step;
    hands_.paddles[0] =
        std::clamp(hands_.paddles[0], kPaddleMin, title_.paddle_limit());
  }
  hands_.actions[0] = action;
  const Inputs inputs = title_.controls().InputsOf(hands_);
  for (int frame = 0; frame < frames; ++frame) {
    console_.RunFrame(inputs, wanted);
    rules_->step(memory_);
  }
  ReadOutRam();
}

// ALE copies the RAM over the bus, which keeps the last byte.
void Game::ReadOutRam() { memory_.peek(0xff); }

void Game::CountFrame() {
  ++frames_;
  ++frames_since_restart_;
}

// The rules go through a game's menu until they see their mode. ALE hangs if
// they never do, as when all actions stick.
void Game::LimitMenuTime() {
  if (++menu_moves_ > 20000) {
    throw std::runtime_error("the game's menu does not get to its mode");
  }
}

ale::reward_t Game::act(ale::Action action, ale::Action, float strength,
                        float) {
  LimitMenuTime();
  return Act(action, strength, false);
}

void Game::softReset() {
  Emulate(ale::RESET, 1, false, 4);
  held_action_ = kNoop;
}

void Game::pressSelect(size_t frames) {
  Hands hands = hands_;
  hands.actions[0] = kNoop;
  hands.select = true;
  for (size_t frame = 0; frame < frames; ++frame) {
    LimitMenuTime();
    console_.RunFrame(title_.controls().InputsOf(hands), false);
  }
  ReadOutRam();
  Emulate(kNoop, 1, false);
  CountFrame();
}

void Game::Snapshot(Archive& archive) {
  console_.Snapshot(archive);
  archive.Field("noise", noise_);
  archive.Field("sticky_actions", random_);
  archive.Bounded(hands_.paddles[0], kPaddleMin, title_.paddle_limit());
  archive.Bounded(held_action_, 0, ale::PLAYER_B_NOOP - 1);
  archive(held_strength_, frames_, frames_since_restart_);
  ale::stella::Serializer saved;
  rules_->saveState(saved);
  archive(saved.state);
  if (archive.loading()) {
    ale::stella::Deserializer loaded{saved.state};
    rules_->loadState(loaded);
    ReadOutRam();
  }
}

}  // namespace ep2::atari
