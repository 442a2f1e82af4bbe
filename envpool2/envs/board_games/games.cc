// PettingZoo's games in which two players take turns to complete a line.
#include <array>
#include <cstdint>
#include <cstring>

#include "envpool2/agents.h"
#include "envpool2/family.h"

namespace ep2::board_games {
namespace {

// A set of cells, with a byte for each row from the top. No board is eight
// cells wide, so a line that leaves one row does not enter the next.
using Cells = uint64_t;

constexpr Cells CellAt(int row, int column) {
  return Cells{1} << (8 * row + column);
}

constexpr Cells Rectangle(int rows, int columns) {
  Cells cells = 0;
  for (int i = 0; i < rows * columns; ++i)
    cells |= CellAt(i / columns, i % columns);
  return cells;
}

template <int kLength>
bool HasLine(Cells own) {
  Cells ends = 0;
  for (const int step : {1, 7, 8, 9}) {
    Cells line = own;
    for (int i = 1; i < kLength; ++i) line &= own >> i * step;
    ends |= line;
  }
  return ends != 0;
}

// Four bits as four 16-bit numbers: four cells of an observation's first plane.
constexpr auto kSpread = [] {
  std::array<uint64_t, 16> table{};
  for (uint64_t bits = 0; bits < 16; ++bits) {
    for (int i = 0; i < 4; ++i) table[bits] |= (bits >> i & 1) << 16 * i;
  }
  return table;
}();

struct ConnectFour {
  static constexpr int kRows = 6, kColumns = 7, kLine = 4, kActions = 7;
  static constexpr const char* kPlayers[] = {"player_0", "player_1"};
  static constexpr const char* kSizeOption = "screen_scaling";
  static constexpr int kUsualSize = 9, kLargestSize = 100;

  static bool IsLegal(Cells empty, int column) {
    return empty & CellAt(0, column);
  }
  static Cells Target(Cells empty, int column) {
    const Cells free = empty & Rectangle(kRows, 1) << column;
    return Cells{1} << (63 - __builtin_clzll(free));
  }
};

struct TicTacToe {
  static constexpr int kRows = 3, kColumns = 3, kLine = 3, kActions = 9;
  static constexpr const char* kPlayers[] = {"player_1", "player_2"};
  static constexpr const char* kSizeOption = "screen_height";
  static constexpr int kUsualSize = 1000, kLargestSize = 10'000;

  static bool IsLegal(Cells empty, int cell) {
    return empty & Target(empty, cell);
  }
  static Cells Target(Cells, int cell) { return CellAt(cell / 3, cell % 3); }
};

template <typename Rules>
class Game {
  static constexpr int kRows = Rules::kRows, kColumns = Rules::kColumns;
  static constexpr int kActions = Rules::kActions;
  static constexpr Cells kBoard = Rectangle(kRows, kColumns);
  enum Field { kPlanes, kOwnMask, kToAct, kActionMask };

 public:
  struct Config {
    explicit Config(Spec& spec) {
      spec.IntOption(Rules::kSizeOption, Rules::kUsualSize, 1,
                     Rules::kLargestSize);
      spec.NotInState(Rules::kSizeOption);
      const AgentSpace observation{
          {"observation", Box(EP2_INT8, {kRows, kColumns, 2}, {0}, {1})},
          {"action_mask", Box(EP2_INT8, {kActions}, {0}, {1})}};
      DeclareAgents(spec,
                    {{Rules::kPlayers[0], observation, Discrete(kActions)},
                     {Rules::kPlayers[1], observation, Discrete(kActions)}});
      spec.Info("to_act", EP2_BOOL, {2});
      spec.Info("action_mask", EP2_BOOL, {2, kActions});
      spec.SteadyCost();
    }
  };

  explicit Game(const Config&) {}

  void Reset(const Start&) { pieces_[0] = pieces_[1] = turn_ = 0; }
  void Reseed(const ep2_seed&) {}  // There is no chance in these games.

  void Advance(const Row& actions, const AgentOutcomes& outcomes) {
    const int mover = turn_, action = actions.Field<const int32_t>(0)[mover];
    uint8_t ending = 0;
    if (Rules::IsLegal(Empty(), action)) {
      pieces_[mover] |= Rules::Target(Empty(), action);
      turn_ = 1 - mover;
      const bool wins = HasLine<Rules::kLine>(pieces_[mover]);
      outcomes.reward[mover] = wins;
      outcomes.reward[turn_] = -int{wins};
      if (wins || Empty() == 0) ending = EP2_TERMINATED;
    } else {
      outcomes.reward[mover] = -1;
      ending = EP2_TERMINATED | EP2_TRUNCATED;
      turn_ = 0;  // The reference's last observation has this player's mask.
    }
    outcomes.ending[0] = outcomes.ending[1] = ending;
  }

  void Observe(const Row& fields) const {
    WritePlanes(fields.Field<uint8_t>(kPlanes));
    uint8_t masks[2][kActions] = {};
    for (int action = 0; action < kActions; ++action) {
      masks[turn_][action] = Rules::IsLegal(Empty(), action);
    }
    std::memcpy(fields.Field<uint8_t>(kOwnMask), masks, sizeof(masks));
    std::memcpy(fields.Field<uint8_t>(kActionMask), masks, sizeof(masks));
    uint8_t* to_act = fields.Field<uint8_t>(kToAct);
    to_act[0] = turn_ == 0;
    to_act[1] = turn_ == 1;
  }

  void Snapshot(Archive& archive) {
    archive.Field("pieces", pieces_);
    archive.Bounded("turn", turn_, 0, 1);
    archive.Require(((pieces_[0] | pieces_[1]) & ~kBoard) == 0 &&
                        (pieces_[0] & pieces_[1]) == 0,
                    "board");
  }

 private:
  Cells Empty() const { return kBoard & ~(pieces_[0] | pieces_[1]); }

  // Each player sees its own pieces in the first plane.
  void WritePlanes(uint8_t* planes) const {
    constexpr int kRowBytes = 2 * kColumns;
    for (int row = 0; row < kRows; ++row) {
      uint64_t seen[2][2];
      for (int half = 0; half < 2; ++half) {
        const int shift = 8 * row + 4 * half;
        const uint64_t first = kSpread[pieces_[0] >> shift & 15];
        const uint64_t second = kSpread[pieces_[1] >> shift & 15];
        seen[0][half] = first | second << 8;
        seen[1][half] = second | first << 8;
      }
      std::memcpy(planes + row * kRowBytes, seen[0], kRowBytes);
      std::memcpy(planes + (kRows + row) * kRowBytes, seen[1], kRowBytes);
    }
  }

  Cells pieces_[2] = {};
  uint8_t turn_ = 0;
};

const Register<AgentObjects<Game<ConnectFour>>> connect_four(
    {.id = "PettingZoo/connect_four_v3",
     .render_fps = 2,
     .attributes = {{"multi_agent", true}}});
const Register<AgentObjects<Game<TicTacToe>>> tic_tac_toe(
    {.id = "PettingZoo/tictactoe_v3",
     .render_fps = 1,
     .attributes = {{"multi_agent", true}}});

}  // namespace
}  // namespace ep2::board_games
