// PettingZoo's games in which two players take turns to complete a line.
#include <algorithm>
#include <cstdint>

#include "envpool2/agents.h"
#include "envpool2/envs/board_games/bits.h"
#include "envpool2/family.h"

namespace ep2::board_games {
namespace {

// A set of cells, with a byte for each row from the top. No board is eight
// cells wide, so a line that leaves one row does not enter the next.
using Cells = uint64_t;

constexpr int PlaceOf(int row, int column) { return 8 * row + column; }

constexpr Cells Rectangle(int rows, int columns) {
  Cells cells = 0;
  for (int i = 0; i < rows * columns; ++i) {
    cells |= Cells{1} << PlaceOf(i / columns, i % columns);
  }
  return cells;
}

template <int kLength>
bool HasLine(Cells own) {
  static_assert(kLength == 3 || kLength == 4, "two pairs make the line");
  Cells ends = 0;
  for (const int step : {1, 7, 8, 9}) {
    const Cells pairs = own & own >> step;
    ends |= pairs & pairs >> (kLength - 2) * step;
  }
  return ends != 0;
}

struct ConnectFour {
  static constexpr int kRows = 6, kColumns = 7, kLine = 4, kActions = 7;
  static constexpr const char* kPlayers[] = {"player_0", "player_1"};
  static constexpr const char* kSizeOption = "screen_scaling";
  static constexpr int kUsualSize = 9, kLargestSize = 100;

  // The place of the cell that must be empty for this action.
  static constexpr int Entrance(int column) { return PlaceOf(0, column); }
  // The cell that the action fills, or none.
  static Cells Target(Cells empty, int column) {
    constexpr Cells kFirstColumn = Rectangle(kRows, 1);
    return empty & ~(empty >> 8) & kFirstColumn << column;
  }
};

struct TicTacToe {
  static constexpr int kRows = 3, kColumns = 3, kLine = 3, kActions = 9;
  static constexpr const char* kPlayers[] = {"player_1", "player_2"};
  static constexpr const char* kSizeOption = "screen_height";
  static constexpr int kUsualSize = 1000, kLargestSize = 10'000;

  static constexpr int Entrance(int cell) {
    return PlaceOf(cell / 3, cell % 3);
  }
  static Cells Target(Cells empty, int cell) {
    return empty & Cells{1} << Entrance(cell);
  }
};

template <typename Rules>
class Game {
  static constexpr int kRows = Rules::kRows, kColumns = Rules::kColumns;
  static constexpr int kActions = Rules::kActions, kCells = kRows * kColumns;
  static constexpr Cells kBoard = Rectangle(kRows, kColumns);

 public:
  // The bytes of one env in each field, in the order of their declaration.
  static constexpr int kBytes[] = {4 * kCells, 2 * kActions, 2, 2 * kActions};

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

  // Each array has both players' entries. Returns the ending of both.
  uint8_t Move(const int32_t* actions, double* rewards) {
    const int mover = turn_;
    const Cells empty = Empty(), target = Rules::Target(empty, actions[mover]);
    if (!target) {
      rewards[mover] = -1;
      turn_ = 0;  // The reference's last observation has this player's mask.
      return EP2_TERMINATED | EP2_TRUNCATED;
    }
    turn_ = 1 - mover;
    if (HasLine<Rules::kLine>(pieces_[mover] |= target)) {
      rewards[mover] = 1;
      rewards[1 - mover] = -1;
      return EP2_TERMINATED;
    }
    return target == empty ? EP2_TERMINATED : 0;
  }

  void Show(void* const* fields, size_t row) const {
    const auto at = [&](int field) {
      return static_cast<uint8_t*>(fields[field]) + row * kBytes[field];
    };
    static constexpr Bits kMover[] = {{~Cells{0}, 0}, {0, ~Cells{0}}};
    const Bits mover = kMover[turn_], open = mover & Empty();
    WriteBits<kBytes[0], BitOfPlanes>(Bits{pieces_[0], pieces_[1]}, at(0));
    WriteBits<kBytes[1], BitOfMasks>(open, at(1));
    WriteBits<kBytes[2], BitOfPlayer>(mover, at(2));
    // The pool would complete the other player's mask too, but more slowly.
    WriteBits<kBytes[3], BitOfMasks>(open | ~mover, at(3));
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

  // Each tells where an element of a field is in the Cells of both players.
  static constexpr int BitOfPlayer(int player) { return 64 * player; }
  static constexpr int BitOfMasks(int i) {
    return BitOfPlayer(i / kActions) + Rules::Entrance(i % kActions);
  }
  // Each player sees its own pieces in the first plane.
  static constexpr int BitOfPlanes(int i) {
    const int viewer = i / (2 * kCells), cell = i / 2 % kCells, plane = i % 2;
    return BitOfPlayer(viewer ^ plane) +
           PlaceOf(cell / kColumns, cell % kColumns);
  }

  Cells pieces_[2] = {};
  uint8_t turn_ = 0;
};

// Steps and observes without a Row, whose checks would cost as much as a move.
// The loops work on copies of their arguments, so that the compiler knows that
// no store changes them.
template <typename Rules>
class Games : public Objects<Game<Rules>> {
 public:
  using Objects<Game<Rules>>::Objects;

  void Advance(const ep2_tile tile, const ep2_advance_args args) {
    const auto* actions = static_cast<const int32_t*>(args.action[0]);
    std::fill_n(args.reward, 2 * tile.count, 0);
    for (int row = 0; row < tile.count; ++row) {
      if (!args.live[row]) continue;
      const int first = 2 * row;
      args.ending[first] = args.ending[first + 1] =
          this->At(tile, row).Move(actions + first, args.reward + first);
    }
  }

  __attribute__((flatten)) void Observe(const ep2_tile tile,
                                        void* const* fields) const {
    void* const arrays[] = {fields[0], fields[1], fields[2], fields[3]};
    for (int row = 0; row < tile.count; ++row) ObserveRow(tile, row, arrays);
  }

  void ObserveRow(const ep2_tile& tile, int row, void* const* fields) const {
    if (this->IsStarted(tile, row))
      return this->At(tile, row).Show(fields, row);
    for (const int bytes : Game<Rules>::kBytes) {
      std::fill_n(static_cast<uint8_t*>(*fields++) + row * bytes, bytes, 0);
    }
  }
};

const Register<Games<ConnectFour>> connect_four(
    {.id = "PettingZoo/connect_four_v3",
     .render_fps = 2,
     .attributes = {{"multi_agent", true}}});
const Register<Games<TicTacToe>> tic_tac_toe({.id = "PettingZoo/tictactoe_v3",
                                              .render_fps = 1,
                                              .attributes = {
                                                  {"multi_agent", true}}});

}  // namespace
}  // namespace ep2::board_games
