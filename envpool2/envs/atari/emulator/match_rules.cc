// SPDX-License-Identifier: GPL-2.0-only
#include "envpool2/envs/atari/emulator/match_rules.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace ep2::atari {
namespace {

constexpr int kSecond = 60;  // frames

// How much a score has grown since the last frame.
int Gain(Scoreboard& board, int which, int score) {
  return score - std::exchange(board.scores[which], score);
}

void PayOwnScores(Scoreboard& board, int first, int second) {
  board.rewards = {Gain(board, 0, first), Gain(board, 1, second)};
}

void PayZeroSum(Scoreboard& board, int to_first) {
  board.rewards = {to_first, -to_first};
}

void PayLead(Scoreboard& board, int first, int second) {
  PayZeroSum(board, Gain(board, 0, first - second));
}

// True once in each stretch of `limit` frames that a player stalls for.
bool HasStalled(Scoreboard& board, int limit) {
  if (++board.waited < limit) return false;
  board.waited = 0;
  return true;
}

void JudgeBoxing(Ram ram, int, Scoreboard& board) {
  constexpr int kKnockout = 100;
  const auto punches = [&](int address) {
    return ram[address] == 0xc0 ? kKnockout : ram.Decimal(address);
  };
  const int white = punches(0x92), black = punches(0x93);
  const bool time_is_up = ram[0x90] / 16 == 0 && ram[0x91] == 0;
  PayLead(board, white, black);
  board.over = white == kKnockout || black == kKnockout || time_is_up;
}

void JudgeCombat(Ram ram, int, Scoreboard& board) {
  const int first = ram.Decimal(0xa1), second = ram.Decimal(0xa2);
  PayLead(board, first, second);
  board.over = first == 99 || second == 99 || ram[0x88] == 0;
}

void JudgeDoubleDunk(Ram ram, int, Scoreboard& board) {
  const int first = ram.Decimal(0xf6), second = ram.Decimal(0xf7);
  PayLead(board, first, second);
  board.over = std::max(first, second) >= 24 && ram[0xfe] == 0xe7;
  // Both players choose a play before each attack.
  const int choices = ram[0x89];
  if (choices != 0 && choices < 0x40) board.waited = 0;
  if (!HasStalled(board, 2 * kSecond + 1)) return;
  const bool first_chose = choices & 0x40;
  const bool second_chose = !first_chose && choices & 0x80;
  board.rewards = {first_chose - 1, second_chose - 1};
}

void JudgeEntombed(Ram ram, int mode, Scoreboard& board) {
  constexpr int kCooperative = 3;
  const int first_lives = ram[0xc7] & 3, second_lives = ram[0xc7] >> 4 & 3;
  if (mode == kCooperative) {
    board.rewards[0] = board.rewards[1] = Gain(board, 0, ram[0xef]) > 0;
  } else {
    PayLead(board, first_lives, second_lives);
  }
  board.over = first_lives == 0 || second_lives == 0;
}

void JudgeFlagCapture(Ram ram, int, Scoreboard& board) {
  PayOwnScores(board, ram.Decimal(0xab), ram.Decimal(0xeb));
  board.over = board.scores[0] == 99 || board.scores[1] == 99;
}

void JudgeIceHockey(Ram ram, int, Scoreboard& board) {
  PayLead(board, ram.Decimal(0x8a), ram.Decimal(0x8b));
  board.over = ram[0x86] == 0 && ram[0x87] == 0;
}

void JudgeJoust(Ram ram, int, Scoreboard& board) {
  for (int player : {0, 1}) {
    const int score = 100 * ram.Decimal(0x83 + player, 0x85 + player) +
                      ram.Decimal(0x87 + player);
    board.rewards[player] = Gain(board, player, score);
    board.out[player] = ram[0x81 + player] >= 0x80;  // Lives are negative.
  }
  board.over = std::max(board.scores[0], board.scores[1]) >= 990000 ||
               (ram[0x81] == 0xff && ram[0x82] == 0xff);
}

void JudgeMarioBros(Ram ram, int, Scoreboard& board) {
  PayOwnScores(board, 100 * ram.Decimal(0x89, 0x8a),
               100 * ram.Decimal(0x8b, 0x8c));
  board.out = {ram[0x87] == 0, ram[0x88] == 0};
  board.over = board.out[0] && board.out[1];
}

void JudgeMazeCraze(Ram ram, int, Scoreboard& board) {
  for (int player : {0, 1}) {
    if (board.out[player] || !(ram[0xea + player] & 0x40)) continue;
    board.out[player] = true;
    board.rewards[player] = -1;
  }
  const int winner = (ram[0xec] == 0xff) - (ram[0xed] == 0xff);
  if (winner != 0 && (board.out[0] || board.out[1])) {
    board.rewards[board.out[0] ? 1 : 0] = 1;
  } else if (winner != 0) {
    PayZeroSum(board, winner);
  }
  board.over = winner != 0 || (board.out[0] && board.out[1]);
}

void JudgeOthello(Ram ram, int, Scoreboard& board) {
  PayLead(board, ram.Decimal(0xce), ram.Decimal(0xd0));
  // The cursor has the colour of the player to move, and at the end none.
  const int cursor = ram[0xc0];
  int32_t& frames_without_cursor = board.turn;
  frames_without_cursor = cursor == 0 ? frames_without_cursor + 1 : 0;
  board.over = frames_without_cursor > 75;
  if (board.rewards[0] != 0) board.waited = 0;
  if (HasStalled(board, 10 * kSecond)) board.rewards[cursor != 0xff] = -1;
}

void JudgePong(Ram ram, int, Scoreboard& board) {
  const int right = ram[0x8e], left = ram[0x8d];
  PayLead(board, right, left);
  board.over = right == 21 || left == 21;
  if (ram[0x8c] >= 16) {  // The ball is in play.
    board.waited = 0;
  } else if (HasStalled(board, 2 * kSecond)) {
    --board.rewards[ram[0x92] == 0];
  }
  // Four play in two teams.
  board.rewards[2] = board.rewards[0];
  board.rewards[3] = board.rewards[1];
}

void JudgeSpaceInvaders(Ram ram, int, Scoreboard& board) {
  PayOwnScores(board, ram.Decimal(0xe6, 0xe8), ram.Decimal(0xe7, 0xe9));
  for (int32_t& reward : board.rewards) {
    if (reward < 0) reward += 10000;  // The score has four digits.
  }
  // The players share their lives.
  board.over = ram[0x98] & 0x80 || ram[0xc9] == 0;
}

void JudgeSpaceWar(Ram ram, int, Scoreboard& board) {
  const int first = ram.Decimal(0xa7), second = ram.Decimal(0xa8);
  PayLead(board, first, second);
  board.over = first == 10 || second == 10 || ram[0x80] == 0;
}

void JudgeSurround(Ram ram, int, Scoreboard& board) {
  const int first = ram.Decimal(0xf7), second = ram.Decimal(0xf6);
  PayLead(board, first, second);
  board.over = first == 10 || second == 10;
}

void JudgeTennis(Ram ram, int, Scoreboard& board) {
  const int first_games = ram[0xc7], second_games = ram[0xc8];
  const int by_points = Gain(board, 0, ram[0xc5] - ram[0xc6]);
  const int by_games = Gain(board, 1, first_games - second_games);
  PayZeroSum(board, by_games != 0 ? by_games : by_points);
  if (by_games != 0) board.turn ^= 1;  // to serve
  const auto wins_set = [](int games, int against) {
    return games == 7 || (games >= 6 && games >= against + 2);
  };
  board.over = wins_set(first_games, second_games) ||
               wins_set(second_games, first_games);
  if (ram[0xcc] == 0) board.waited = 0;  // The ball is in play.
  if (!HasStalled(board, 3 * kSecond)) return;
  board.rewards = {};
  board.rewards[board.turn & 1] = -1;
}

void JudgeVideoCheckers(Ram ram, int, Scoreboard& board) {
  int black = 0, white = 0;
  for (int square = 0; square < 32; ++square) {
    // A spare byte follows each eight squares. Kings are 0x20 and 0xa0.
    const int piece = ram[0x80 + square + square / 8];
    black += piece == 0x10 || piece == 0x20;
    white += piece == 0x90 || piece == 0xa0;
  }
  const int to_move = ram[0xc0] >= 16;
  if (std::exchange(board.turn, to_move) != to_move) board.waited = 0;
  if (HasStalled(board, 10 * kSecond + 1)) board.rewards[to_move] = -1;
  if (black > 0 && white > 0) return;
  PayZeroSum(board, black == 0 ? -1 : 1);
  board.over = true;
}

void JudgeWarlords(Ram ram, int, Scoreboard& board) {
  for (int player = 0; player < kMostPlayers; ++player) {
    const bool out = ram[0xee] & 0x80 >> player;
    if (out && !board.out[player]) board.rewards[player] = -1;
    board.out[player] = out;
  }
  board.over = std::count(board.out.begin(), board.out.end(), false) <= 1;
  for (int player = 0; player < kMostPlayers && board.over; ++player) {
    if (!board.out[player]) board.rewards[player] = 1;
  }
}

void JudgeWizardOfWor(Ram ram, int, Scoreboard& board) {
  int lives_left = 0;
  for (int player : {0, 1}) {
    // A leading zero is stored as 8.
    int hundreds = ram.Decimal(0x88 - player, 0x86 - player);
    if (hundreds >= 8000) hundreds -= 8000;
    board.rewards[player] = Gain(board, player, 100 * hundreds);
    // The life that is in the maze does not count as one that is left.
    const int lives = ram[0x8d - player] & 15;
    const bool in_maze = ram[0xd7 - player] & 1;
    if (!in_maze) board.out[player] = lives == 0;
    lives_left += lives;
  }
  board.over = lives_left == 0 && ram[0xf4] == 0xf8;
}

// Selects until the byte at kAddress shows the mode, counted from kFirst.
template <int kAddress, int kFirst, int kFrames>
void SelectByte(Menu& menu, int mode) {
  while (menu.ram()[kAddress] + kFirst != mode) menu.Select(kFrames);
}

template <int kAddress, int kFrames>
void SelectDecimal(Menu& menu, int mode) {
  while (menu.ram().Decimal(kAddress) != mode) menu.Select(kFrames);
}

// The reference goes down this menu, and sets each of a mode's bits on its way.
void ChooseDoubleDunk(Menu& menu, int mode) {
  const auto set = [&](int flag, bool on) {
    while (static_cast<bool>(menu.ram()[0x80] & flag) != on) {
      menu.Push(on ? ale::PLAYER_A_RIGHT : ale::PLAYER_A_LEFT);
    }
  };
  const auto go_down = [&] {
    const int line = menu.ram()[0xb0];
    while (menu.ram()[0xb0] == line) menu.Push(ale::PLAYER_A_DOWN);
  };
  menu.Select(1);
  set(0x40, mode & 16);  // two players
  go_down();
  int bit = 1;
  for (int flag : {0x08, 0x10, 0x04, 0x20}) {
    go_down();
    set(flag, mode & bit);
    bit *= 2;
  }
}

// Modes 2 and 3 are the same game, scored in two ways.
void ChooseEntombed(Menu& menu, int mode) {
  while (menu.ram()[0xf4] != (mode == 1)) menu.Select(1);
}

void ChooseJoust(Menu& menu, int mode) {
  while (menu.ram()[0xf8] % 4 != mode) menu.Select(1);
}

std::vector<MatchRules> AllRules() {
  using namespace ale;
  using List = std::vector<Action>;
  constexpr Action kNoop = PLAYER_A_NOOP, kFire = PLAYER_A_FIRE;
  const List all = AllActions();
  const List fire_or_move(all.begin(), all.begin() + PLAYER_A_UPFIRE);
  const List sideways{kNoop,
                      kFire,
                      PLAYER_A_RIGHT,
                      PLAYER_A_LEFT,
                      PLAYER_A_RIGHTFIRE,
                      PLAYER_A_LEFTFIRE};
  List wait_and_fire(10, kNoop);
  wait_and_fire.resize(17, kFire);
  return {
      {.rom = "boxing",
       .md5 = "c3ef5c4653212088eda54dc91d787870",
       .actions = all,
       .first_mode = 1,
       .choose_mode = SelectByte<0x92, 0, 1>,
       .judge = JudgeBoxing},
      {.rom = "combat",
       .md5 = "0ef64cdbecccb7049752a3de0b7ade14",
       .actions = all,
       .first_mode = 1,
       .choose_mode = SelectByte<0x80, 1, 1>,
       .judge = JudgeCombat},
      {.rom = "double_dunk",
       .md5 = "368d88a6c071caba60b4f778615aae94",
       .actions = all,
       .first_mode = 0,
       .choose_mode = ChooseDoubleDunk,
       .judge = JudgeDoubleDunk,
       .opening = {PLAYER_A_UPFIRE}},
      {.rom = "entombed",
       .md5 = "6b683be69f92958abe0e2a9945157ad5",
       .actions = all,
       .first_mode = 1,
       .choose_mode = ChooseEntombed,
       .judge = JudgeEntombed,
       .opening = {kFire, kNoop, kNoop, kNoop, kNoop, kNoop}},
      {.rom = "flag_capture",
       .md5 = "30512e0e83903fc05541d2f6a6a62654",
       .actions = fire_or_move,
       .first_mode = 8,
       .choose_mode = SelectByte<0xd6, 0, 10>,
       .judge = JudgeFlagCapture,
       .opening = List(10, kFire)},
      {.rom = "ice_hockey",
       .md5 = "a4c08c4994eb9d24fb78be1793e82e26",
       .actions = all,
       .first_mode = 0,
       .choose_mode = SelectByte<0x80, 0, 2>,
       .judge = JudgeIceHockey},
      {.rom = "joust",
       .md5 = "3276c777cbe97cdd2b4a63ffc16b7151",
       .actions = all,
       .first_mode = 0,
       .choose_mode = ChooseJoust,
       .judge = JudgeJoust},
      {.rom = "mario_bros",
       .md5 = "e908611d99890733be31733a979c62d8",
       .actions = all,
       .first_mode = 1,
       .choose_mode = SelectByte<0x80, 1, 5>,
       .judge = JudgeMarioBros,
       .opening = wait_and_fire},
      {.rom = "maze_craze",
       .md5 = "ed2218b3075d15eaa34e3356025ccca3",
       .actions = all,
       .first_mode = 0,
       .choose_mode = SelectByte<0xbd, 0, 2>,
       .judge = JudgeMazeCraze},
      {.rom = "othello",
       .md5 = "113cd09c9771ac278544b7e90efe7df2",
       .actions = fire_or_move,
       .first_mode = 1,
       .choose_mode = SelectByte<0xde, 0, 2>,
       .judge = JudgeOthello},
      {.rom = "pong",
       .md5 = "60e0ea3cbe0913d39803477945e9e5ec",
       .actions = sideways,
       .first_mode = 1,
       .choose_mode = SelectByte<0x96, 1, 2>,
       .judge = JudgePong},
      {.rom = "space_invaders",
       .md5 = "72ffbef6504b75e69ee1045af9075f66",
       .actions = sideways,
       .first_mode = 1,
       .choose_mode = SelectByte<0xdc, 1, 2>,
       .judge = JudgeSpaceInvaders},
      {.rom = "space_war",
       .md5 = "b702641d698c60bcdc922dbd8c9dd49c",
       .actions = all,
       .first_mode = 6,
       .choose_mode = SelectDecimal<0xa7, 2>,
       .judge = JudgeSpaceWar},
      {.rom = "surround",
       .md5 = "4d7517ae69f95cfbc053be01312b7dba",
       .actions = {kNoop, PLAYER_A_UP, PLAYER_A_RIGHT, PLAYER_A_LEFT,
                   PLAYER_A_DOWN},
       .first_mode = 2,
       .choose_mode = SelectByte<0xf9, 1, 2>,
       .judge = JudgeSurround},
      {.rom = "tennis",
       .md5 = "42cdd6a9e42a3639e190722b8ea3fc51",
       .actions = all,
       .first_mode = 1,
       .choose_mode = SelectByte<0x80, 1, 2>,
       .judge = JudgeTennis},
      {.rom = "video_checkers",
       .md5 = "539d26b6e9df0da8e7465f0f5ad863b7",
       .actions = {kFire, PLAYER_A_UPRIGHT, PLAYER_A_UPLEFT, PLAYER_A_DOWNRIGHT,
                   PLAYER_A_DOWNLEFT},
       .first_mode = 1,
       .choose_mode = SelectDecimal<0xf6, 1>,
       .judge = JudgeVideoCheckers},
      {.rom = "warlords",
       .md5 = "cbe5a166550a8129a5e6d374901dffad",
       .actions = sideways,
       .first_mode = 4,
       .choose_mode = SelectByte<0xd9, 1, 1>,
       .judge = JudgeWarlords},
      {.rom = "wizard_of_wor",
       .md5 = "7e8aa18bc9502eb57daaf5e7c1e94da7",
       .actions = {kFire, PLAYER_A_UP, PLAYER_A_RIGHT, PLAYER_A_LEFT,
                   PLAYER_A_DOWN, PLAYER_A_UPFIRE, PLAYER_A_RIGHTFIRE,
                   PLAYER_A_LEFTFIRE, PLAYER_A_DOWNFIRE},
       .first_mode = 0,
       .choose_mode = SelectDecimal<0x81, 1>,
       .judge = JudgeWizardOfWor},
  };
}

}  // namespace

std::vector<ale::Action> AllActions() {
  std::vector<ale::Action> all;
  for (int action = 0; action < ale::PLAYER_B_NOOP; ++action) {
    all.push_back(static_cast<ale::Action>(action));
  }
  return all;
}

const MatchRules& MatchRulesOf(std::string_view rom) {
  // Never freed, since a daemon thread may still step when the process exits.
  static const auto& all = *new std::vector<MatchRules>(AllRules());
  for (const MatchRules& rules : all) {
    if (rules.rom == rom) return rules;
  }
  throw std::logic_error("the game has no rules for several players");
}

}  // namespace ep2::atari
