// What a BabyAI mission asks for, and its words.
#ifndef ENVPOOL2_ENVS_MINIGRID_BABYAI_INSTRUCTION_H_
#define ENVPOOL2_ENVS_MINIGRID_BABYAI_INSTRUCTION_H_

#include <array>
#include <cstdint>
#include <string>

#include "envpool2/envs/minigrid/world.h"

namespace ep2::minigrid::babyai {

// The longest mission has 321 letters.
inline constexpr int kMissionBytes = 384;

inline constexpr auto kAnyType = static_cast<Type>(0);
inline constexpr auto kAnyColor = static_cast<Color>(kNumColors);

// In the agent's first room, as seen from where it starts.
enum Side : uint8_t { kOnLeft, kOnRight, kInFront, kBehind, kAnywhere };

struct Description {
  Type type = kAnyType;
  Color color = kAnyColor;
  Side side = kAnywhere;

  // With any type, walls fit too.
  bool FitsLooksOf(Cell cell) const {
    return (type == kAnyType ? !cell.is_empty() : cell.type() == type) &&
           (color == kAnyColor || cell.color() == color);
  }

  // Visits the places of what it describes. `room` is the agent's.
  template <typename Visit>
  void ForEachMatch(const World& world, Area room, Visit visit) const {
    constexpr int kRightTurns[] = {3, 1, 0, 2, 0};
    const Point towards = kAhead[(world.direction + kRightTurns[side]) % 4];
    const bool anywhere = side == kAnywhere;
    (anywhere ? world.grid.whole() : room).ForEachPoint([&](Point at) {
      if (FitsLooksOf(world.grid[at]) &&
          (anywhere || Dot(at - world.agent, towards) > 0)) {
        visit(at);
      }
    });
  }
};

inline Description Like(Cell object) { return {object.type(), object.color()}; }

enum class Verb : uint8_t { kGoTo, kPickUp, kOpen, kPutNext, kNone };

struct Clause {
  Verb verb = Verb::kNone;
  Description object = {};
  Description neighbour = {};  // of kPutNext
  // Picking up another object, or toggling another door, fails the mission.
  bool is_strict = false;
};

inline Clause GoTo(Description object) { return {Verb::kGoTo, object}; }
inline Clause PickUp(Description object, bool is_strict = false) {
  return {Verb::kPickUp, object, {}, is_strict};
}
inline Clause Open(Description door, bool is_strict = false) {
  return {Verb::kOpen, door, {}, is_strict};
}
inline Clause PutNext(Description object, Description neighbour) {
  return {Verb::kPutNext, object, neighbour};
}

// One clause, or two that may be done in any order.
struct Stage {
  Stage(Clause one = {}, Clause other = {}) : one(one), other(other) {}
  Clause one, other;
};

// One stage, or two that must be done in order.
struct Instruction {
  static constexpr int kNumClauses = 4;
  // By clause, how many objects fit its two descriptions.
  using Counts = std::array<std::array<int, 2>, kNumClauses>;

  Instruction(Clause clause = {}) : clauses{clause} {}
  explicit Instruction(Stage first, Stage second = {})
      : clauses{first.one, first.other, second.one, second.other} {}

  // How many places the agent must get to.
  int CountErrands() const;
  std::string Words(const Counts& counts) const;

  // The first stage's two, and then the second's.
  std::array<Clause, kNumClauses> clauses;
  bool names_second_first = false;
};

inline Instruction Then(Stage first, Stage second) {
  return Instruction(first, second);
}

inline Instruction After(Stage second, Stage first) {
  Instruction instruction(first, second);
  instruction.names_second_first = true;
  return instruction;
}

}  // namespace ep2::minigrid::babyai

#endif  // ENVPOOL2_ENVS_MINIGRID_BABYAI_INSTRUCTION_H_
