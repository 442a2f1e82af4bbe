// PettingZoo's games in which two players take turns to complete a line.
#include <algorithm>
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
  static_assert(kLength == 3 || kLength == 4, "two pairs make the line");
  Cells ends = 0;
  for (const int step : {1, 7, 8, 9}) {
    const Cells pairs = own & own >> step;
    ends |= pairs & pairs >> (kLength - 2) * step;
  }
  return ends != 0;
}

// A row of an observation: two bytes for each cell, one in each plane.
using PlaneRow = uint16_t __attribute__((vector_size(16)));

// For each byte of Cells, its row with those cells in the first plane.
alignas(PlaneRow) constexpr auto kFirstPlane = [] {
  std::array<std::array<uint16_t, 8>, 128> table{};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    for (int i = 0; i < 8; ++i) table[bits][i] = bits >> i & 1;
  }
  return table;
}();

PlaneRow FirstPlane(Cells cells, int row) {
  PlaneRow plane;
  std::memcpy(&plane, &kFirstPlane[cells >> 8 * row & 127], sizeof(plane));
  return plane;
}

// Writes each bit as a byte.
template <int kCount>
void WriteFlags(uint32_t bits, uint8_t* to) {
  for (int first = 0; first < kCount; first += 7) {
    // The product has a copy of the seven bits at every seventh place.
    const uint64_t bytes =
        (bits >> first & 127) * uint64_t{0x40810204081} & 0x01010101010101;
    std::memcpy(to + first, &bytes, std::min(kCount - first, 8));
  }
}

struct ConnectFour {
  static constexpr int kRows = 6, kColumns = 7, kLine = 4, kActions = 7;
  static constexpr const char* kPlayers[] = {"player_0", "player_1"};
  static constexpr const char* kSizeOption = "screen_scaling";
  static constexpr int kUsualSize = 9, kLargestSize = 100;

  // A bit for each action.
  static uint32_t Legal(Cells empty) { return empty & 127; }
  static Cells Target(Cells empty, int column) {
    constexpr Cells kFirstColumn = Rectangle(kRows, 1);
    const Cells free = empty & kFirstColumn << column;
    return Cells{1} << (63 - __builtin_clzll(free));
  }
};

struct TicTacToe {
  static constexpr int kRows = 3, kColumns = 3, kLine = 3, kActions = 9;
  static constexpr const char* kPlayers[] = {"player_1", "player_2"};
  static constexpr const char* kSizeOption = "screen_height";
  static constexpr int kUsualSize = 1000, kLargestSize = 10'000;

  static uint32_t Legal(Cells empty) {
    return (empty & 07) | (empty >> 5 & 070) | (empty >> 10 & 0700);
  }
  static Cells Target(Cells, int cell) { return CellAt(cell / 3, cell % 3); }
};

template <typename Rules>
class Game {
  static constexpr int kRows = Rules::kRows, kColumns = Rules::kColumns;
  static constexpr int kActions = Rules::kActions;
  static constexpr Cells kBoard = Rectangle(kRows, kColumns);
  static constexpr int kRowBytes = 2 * kColumns,
                       kPlanesBytes = 2 * kRows * kRowBytes;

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
    if (Rules::Legal(Empty()) >> action & 1) {
      pieces_[mover] |= Rules::Target(Empty(), action);
      turn_ = 1 - mover;
      if (HasLine<Rules::kLine>(pieces_[mover])) {
        outcomes.reward[mover] = 1;
        outcomes.reward[turn_] = -1;
        ending = EP2_TERMINATED;
      }
      if (Empty() == 0) ending = EP2_TERMINATED;
    } else {
      outcomes.reward[mover] = -1;
      ending = EP2_TERMINATED | EP2_TRUNCATED;
      turn_ = 0;  // The reference's last observation has this player's mask.
    }
    outcomes.ending[0] = outcomes.ending[1] = ending;
  }

  // Where one env's fields go, in the order of their declaration.
  struct View {
    uint8_t *planes, *own_mask, *to_act, *action_mask;

    static View Of(void* const* fields, size_t row) {
      const auto at = [&](int field, size_t bytes) {
        return static_cast<uint8_t*>(fields[field]) + row * bytes;
      };
      return {at(0, kPlanesBytes), at(1, 2 * kActions), at(2, 2),
              at(3, 2 * kActions)};
    }
    void Clear() const {
      std::memset(planes, 0, kPlanesBytes);
      WriteFlags<2 * kActions>(0, own_mask);
      WriteFlags<2>(0, to_act);
      WriteFlags<2 * kActions>(0, action_mask);
    }
  };

  void Show(const View& view) const {
    const int mover = turn_, other = 1 - mover;
    const uint32_t legal = Rules::Legal(Empty()) << mover * kActions;
    // The pool would complete the other player's mask too, but more slowly.
    const uint32_t waiting = ((1 << kActions) - 1) << other * kActions;
    WritePlanes(view.planes);
    WriteFlags<2 * kActions>(legal, view.own_mask);
    WriteFlags<2>(1 << mover, view.to_act);
    WriteFlags<2 * kActions>(legal | waiting, view.action_mask);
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
    PlaneRow seen[2 * kRows];
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      const PlaneRow first = FirstPlane(pieces_[0], row),
                     second = FirstPlane(pieces_[1], row);
      seen[row] = first | second << 8;
      seen[kRows + row] = second | first << 8;
    }
    // A whole vector is the cheapest store, and the next row covers its rest.
#pragma GCC unroll 16
    for (int i = 0; i < 2 * kRows; ++i) {
      const int at = i * kRowBytes;
      std::memcpy(planes + at, &seen[i],
                  std::min<int>(sizeof(PlaneRow), kPlanesBytes - at));
    }
  }

  Cells pieces_[2] = {};
  uint8_t turn_ = 0;
};

// Observes without a Row, whose checks would cost as much as the board does.
template <typename Rules>
class Games : public AgentObjects<Game<Rules>> {
 public:
  using AgentObjects<Game<Rules>>::AgentObjects;

  void Observe(const ep2_tile& tile, void* const* fields) const {
    // Copies, so that the compiler knows that no store below changes them.
    void* const arrays[] = {fields[0], fields[1], fields[2], fields[3]};
    const ep2_tile rows = tile;
    for (int row = 0; row < rows.count; ++row) ObserveRow(rows, row, arrays);
  }

  __attribute__((always_inline)) void ObserveRow(const ep2_tile& tile, int row,
                                                 void* const* fields) const {
    const auto view = Game<Rules>::View::Of(fields, row);
    this->IsStarted(tile, row) ? this->At(tile, row).Show(view) : view.Clear();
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
