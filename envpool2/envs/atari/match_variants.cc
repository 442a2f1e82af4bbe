#include "envpool2/envs/atari/match_variants.h"

#include <stdexcept>
#include <string>
#include <utility>

namespace ep2::atari {
namespace {

template <int kMode, int kPlayers = 2>
Match::Setup Fixed(Spec&) {
  return {kMode, kPlayers};
}

// The first of the versions is the default.
int GameVersion(Spec& spec,
                const std::vector<std::pair<const char*, int>>& modes) {
  const std::string given = spec.TextOption("game_version", modes[0].first);
  std::string list;
  for (const auto& [name, mode] : modes) {
    if (given == name) return mode;
    list.append(list.empty() ? "'" : ", '").append(name).append("'");
  }
  throw std::invalid_argument("game_version must be one of " + list +
                              ", got '" + given + "'");
}

int NumPlayers(Spec& spec, int usual) {
  return spec.Option("num_players", usual, [](const OptionValue& given) {
    if (given.AsInt() == 2 || given.AsInt() == 4) return given.AsInt();
    throw std::invalid_argument("num_players must be 2 or 4, got " +
                                given.Show());
  });
}

template <int kUsualPlayers, int kModeForTwo, int kModeForFour>
Match::Setup TwoOrFour(Spec& spec) {
  const int players = NumPlayers(spec, kUsualPlayers);
  return {players == 2 ? kModeForTwo : kModeForFour, players};
}

Match::Setup Pong(Spec& spec) {
  const int players = NumPlayers(spec, 2);
  const bool two = players == 2;
  std::vector<std::pair<const char*, int>> modes{
      {"classic", two ? 4 : 6},      {"two_paddles", two ? 10 : 11},
      {"soccer", two ? 14 : 16},     {"foozpong", two ? 19 : 21},
      {"hockey", two ? 27 : 29},     {"handball", two ? 35 : 37},
      {"volleyball", two ? 39 : 41}, {"basketball", two ? 45 : 49}};
  if (!two) modes.emplace_back("quadrapong", 33);
  return {GameVersion(spec, modes), players};
}

Match::Setup CombatPlane(Spec& spec) {
  const int guided = GameVersion(spec, {{"bi-plane", 15}, {"jet", 21}});
  return {guided + !spec.BoolOption("guided_missile", true)};
}

Match::Setup CombatTank(Spec& spec) {
  const bool maze = spec.BoolOption("has_maze", true);
  const bool invisible = spec.BoolOption("is_invisible", false);
  const bool billiard = spec.BoolOption("billiard_hit", true);
  return {(invisible ? (billiard ? 13 : 10) : (billiard ? 8 : 1)) + maze};
}

Match::Setup MazeCraze(Spec& spec) {
  const int visible =
      GameVersion(spec, {{"robbers", 4}, {"race", 0}, {"capture", 44}});
  // The reference spells it so.
  const int hidden = spec.IntOption("visibilty_level", 0, 0, 3);
  return {visible + hidden};
}

Match::Setup SpaceInvaders(Spec& spec) {
  int mode = 33;
  mode += 16 * spec.BoolOption("alternating_control", false);
  mode += spec.BoolOption("moving_shields", true);
  mode += 2 * spec.BoolOption("zigzaging_bombs", false);
  mode += 4 * spec.BoolOption("fast_bomb", false);
  mode += 8 * spec.BoolOption("invisible_invaders", false);
  return {mode};
}

}  // namespace

std::vector<Variant> Variants() {
  return {
      {"basketball_pong_v3", "pong", TwoOrFour<2, 45, 49>},
      {"boxing_v2", "boxing", Fixed<2>},
      {"combat_plane_v2", "combat", CombatPlane},
      {"combat_tank_v2", "combat", CombatTank},
      {"double_dunk_v3", "double_dunk", Fixed<16>},
      {"entombed_competitive_v3", "entombed", Fixed<2>},
      {"entombed_cooperative_v3", "entombed", Fixed<3>},
      {"flag_capture_v2", "flag_capture", Fixed<1>},
      {"foozpong_v3", "pong", TwoOrFour<4, 19, 21>},
      {"ice_hockey_v2", "ice_hockey", Fixed<1>},
      {"joust_v3", "joust", Fixed<1>},
      {"mario_bros_v3", "mario_bros", Fixed<2>},
      {"maze_craze_v3", "maze_craze", MazeCraze},
      {"othello_v3", "othello", Fixed<4>},
      {"pong_v3", "pong", Pong},
      {"quadrapong_v4", "pong", Fixed<33, 4>},
      {"space_invaders_v2", "space_invaders", SpaceInvaders},
      {"space_war_v2", "space_war", Fixed<1>},
      {"surround_v2", "surround", Fixed<1>},
      {"tennis_v3", "tennis", Fixed<2>},
      {"video_checkers_v4", "video_checkers", Fixed<10>},
      {"volleyball_pong_v3", "pong", TwoOrFour<4, 39, 41>},
      {"warlords_v3", "warlords", Fixed<1, 4>},
      {"wizard_of_wor_v3", "wizard_of_wor", Fixed<1>},
  };
}

}  // namespace ep2::atari
