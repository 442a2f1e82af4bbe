// SPDX-License-Identifier: GPL-2.0-only
// One game for several players, from loadROM to act, as in the fork of ALE that
// PettingZoo uses. That fork has one generator, for the console's noise too.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_MATCH_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_MATCH_H_

#include "envpool2/archive.h"
#include "envpool2/envs/atari/emulator/console.h"
#include "envpool2/envs/atari/emulator/match_rules.h"
#include "envpool2/envs/atari/emulator/title.h"
#include "envpool2/envs/atari/emulator/twister.h"

namespace ep2::atari {

class Match final : private Menu {
 public:
  struct Setup {
    int mode, players = 2;
  };

  Match(const Title& title, const MatchRules& rules, Setup setup);

  // loadROM
  void Load(const Twister& noise);
  // Replaces the generator alone.
  void Reseed(const Twister& noise) { noise_ = noise; }
  // reset_game
  void Restart() { Restart(setup_.mode); }
  // One frame. `wanted` is as for Console::RunFrame.
  void Act(const Actions& actions, bool wanted);

  const Scoreboard& board() const { return board_; }
  Ram ram() const override { return {console_.machine().ram}; }
  Console& console() { return console_; }

  void Snapshot(Archive& archive);

 private:
  void Restart(int mode);
  void Emulate(const Actions& actions, int frames = 1, bool wanted = false);
  void ReadOutRam();
  void LimitMenuTime();
  void PressReset();

  void Select(int frames) override;
  void Push(ale::Action action) override;

  const Title& title_;
  const MatchRules& rules_;
  const Setup setup_;
  Console console_;
  Twister noise_;
  Hands hands_;
  Scoreboard board_;
  int menu_moves_ = 0;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_MATCH_H_
