// SPDX-License-Identifier: GPL-2.0-only
// One game in play: what ALEInterface does, from loadROM to act.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_GAME_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_GAME_H_

#include <cstdint>
#include <memory>

#include "envpool2/archive.h"
#include "envpool2/envs/atari/emulator/console.h"
#include "envpool2/envs/atari/emulator/rules_host.h"
#include "envpool2/envs/atari/emulator/title.h"
#include "envpool2/envs/atari/emulator/twister.h"

namespace ep2::atari {

class Game final : private ale::StellaEnvironment, private ale::stella::Random {
 public:
  struct Setup {
    int mode, difficulty;
    float sticky_chance;
  };

  Game(const Title& title, const Setup& setup);
  Game(const Game&) = delete;
  Game& operator=(const Game&) = delete;

  // loadROM, with the generator that decides which actions stick.
  void Load(const Twister& random);
  // Replaces that generator alone.
  void Reseed(const Twister& random) { random_ = random; }
  // reset_game
  void Restart() { Restart(setup_.mode, setup_.difficulty); }
  // One frame; returns its reward. `wanted` is as for Console::RunFrame.
  int32_t Act(ale::Action action, float paddle_strength, bool wanted);

  bool over() const { return rules_->isTerminal(); }
  int32_t lives() const { return rules_->lives(); }
  int32_t frames() const { return frames_; }
  int32_t frames_since_restart() const { return frames_since_restart_; }
  const uint8_t* ram() const { return console_.machine().ram; }
  Console& console() { return console_; }

  void Snapshot(Archive& archive);

 private:
  void Restart(int mode, int difficulty);
  // More frames than one are for actions that move no paddle.
  void Emulate(ale::Action action, float paddle_strength, bool wanted,
               int frames = 1);
  void ReadOutRam();
  void CountFrame();
  void LimitMenuTime();

  ale::reward_t act(ale::Action action, ale::Action, float strength,
                    float) override;
  void softReset() override;
  void pressSelect(size_t frames) override;
  Random& getEnvironmentRNG() override { return *this; }
  uint32_t next() override { return random_.Next(); }

  const Title& title_;
  const Setup setup_;
  Console console_;
  ale::stella::System memory_;
  std::unique_ptr<ale::RomSettings> rules_;
  Twister noise_, random_;
  Hands hands_;
  // The action in force, which a new one replaces unless it sticks.
  uint8_t held_action_ = ale::PLAYER_A_NOOP;
  float held_strength_ = 1;
  uint32_t frames_ = 0, frames_since_restart_ = 0;
  int menu_moves_ = 0;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_GAME_H_
