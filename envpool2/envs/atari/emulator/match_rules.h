// SPDX-License-Identifier: GPL-2.0-only
// The rules of the games for several players, as PettingZoo scores them.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_MATCH_RULES_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_MATCH_RULES_H_

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "envpool2/envs/atari/emulator/controls.h"

namespace ep2::atari {

// The console's memory, by the addresses 0x80 to 0xff.
struct Ram {
  int operator[](int address) const { return bytes[address - 0x80]; }
  // A byte that holds two decimal digits.
  int Decimal(int address) const {
    return (*this)[address] / 16 * 10 + (*this)[address] % 16;
  }
  int Decimal(int high, int low) const {
    return 100 * Decimal(high) + Decimal(low);
  }

  const uint8_t* bytes;
};

// What the rules make of the last frame, and keep for the next.
struct Scoreboard {
  std::array<int32_t, kMostPlayers> rewards{};
  // Not every game is over when a player is out.
  std::array<bool, kMostPlayers> out{};
  bool over = false;

  std::array<int32_t, 2> scores{};
  int32_t turn = 0;
  // For how many frames the game has waited for a player to move.
  int32_t waited = 0;
};

// The controls with which a mode is chosen.
class Menu {
 public:
  virtual Ram ram() const = 0;
  // Holds the console's select switch for that many frames, and lets go.
  virtual void Select(int frames) = 0;
  // Moves the first joystick for a frame, and lets go.
  virtual void Push(ale::Action action) = 0;

 protected:
  ~Menu() = default;
};

struct MatchRules {
  const char* rom;
  const char* md5;
  // The actions that matter, in the order of ale::Action.
  std::vector<ale::Action> actions;
  // The mode that the reference starts once when it loads the ROM.
  int first_mode;
  void (*choose_mode)(Menu& menu, int mode);
  // Called after each frame, with rewards of zero.
  void (*judge)(Ram ram, int mode, Scoreboard& board);
  // What the first two players do in turn to get the game going.
  std::vector<ale::Action> opening = {};
};

// The 18 of a joystick.
std::vector<ale::Action> AllActions();

// Throws unless there are rules for that ROM.
const MatchRules& MatchRulesOf(std::string_view rom);

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_MATCH_RULES_H_
