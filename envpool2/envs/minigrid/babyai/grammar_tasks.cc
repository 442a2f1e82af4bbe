// Tasks whose missions are drawn from BabyAI's whole grammar, or a part of it.
#include <stdexcept>

#include "envpool2/envs/minigrid/babyai/rules.h"

namespace ep2::minigrid::babyai {
namespace {

enum Form { kOneClause, kBothClauses, kSequence };

struct Grammar {
  Layout layout = {};
  int count = 18;
  double lock_chance = 0.5;
  bool names_sides = true;
  // Whether objects may be in the way.
  bool unblocking = true;
  // Whether an object may be asked for that is only in the locked room.
  bool implicit_unlock = true;
  std::vector<int> verbs = {0, 1, 2, 3};
  std::vector<int> forms = {kOneClause, kBothClauses, kSequence};
};

// Makes one level.
class Composer {
 public:
  Composer(const Grammar& grammar, Level& level)
      : grammar_(grammar), level_(level), builder_(level.builder) {}

  Result Compose() {
    if (builder_.world.generator.Random() < grammar_.lock_chance) LockARoom();
    level_.Connect();
    level_.AddDistractors({.count = grammar_.count});
    level_.PlaceAgentOutside(locked_room_);
    if (!grammar_.unblocking && !level_.IsAllWithinReach()) return kRejected;
    const Instruction instruction = DrawInstruction();
    if (grammar_.unblocking && NamesTheKey(instruction)) return kRejected;
    return instruction;
  }

 private:
  void LockARoom() {
    Point room;
    int side;
    do {
      room = level_.DrawRoom();
      side = builder_.Draw(0, 4);
    } while (!level_.CanJoin(room, side));
    key_color_ = builder_.DrawColor();
    level_.AddDoor(room, side, key_color_, kLocked);
    level_.AddObject(level_.DrawRoomOtherThan(room), {kKey, key_color_});
    locked_room_ = room;
  }

  bool NamesTheKey(const Instruction& instruction) const {
    if (!locked_room_) return false;
    for (const Clause& clause : instruction.clauses) {
      for (Description each : {clause.object, clause.neighbour}) {
        if (each.type == kKey && each.color == key_color_) return true;
      }
    }
    return false;
  }

  Instruction DrawInstruction() {
    const int form = builder_.DrawFrom(grammar_.forms);
    if (form != kSequence) return Instruction(DrawStage(form));
    const Stage named_first = DrawStage(builder_.Draw(0, kSequence));
    const Stage named_last = DrawStage(builder_.Draw(0, kSequence));
    return builder_.DrawBool() ? Then(named_first, named_last)
                               : After(named_first, named_last);
  }

  Stage DrawStage(int form) {
    const Clause one = DrawClause();
    return {one, form == kBothClauses ? DrawClause() : Clause()};
  }

  Clause DrawClause() {
    constexpr Type kAll[] = {kBox, kBall, kKey, kDoor};
    constexpr Type kPortable[] = {kBox, kBall, kKey};
    constexpr Type kDoors[] = {kDoor};
    const auto verb = static_cast<Verb>(builder_.DrawFrom(grammar_.verbs));
    if (verb == Verb::kGoTo) return GoTo(DrawDescription(kAll));
    if (verb == Verb::kOpen) return Open(DrawDescription(kDoors));
    const Description object = DrawDescription(kPortable);
    if (verb == Verb::kPickUp) return PickUp(object);
    return PutNext(object, DrawDescription(kAll));
  }

  template <typename Types>
  Description DrawDescription(const Types& types) {
    constexpr int kMostTries = 101;
    for (int tries = 0; tries < kMostTries; ++tries) {
      Description description;
      if (const int drawn = builder_.Draw(0, kNumColors + 1)) {
        description.color = kPalette[drawn - 1];
      }
      description.type = builder_.DrawFrom(types);
      if (grammar_.names_sides && builder_.DrawBool()) {
        description.side = static_cast<Side>(builder_.Draw(0, kAnywhere));
      }
      if (IsAvailable(description)) return description;
    }
    throw DeadEnd();
  }

  bool IsAvailable(Description description) {
    const bool must_be_outside = locked_room_ && !grammar_.implicit_unlock;
    const Area barred = must_be_outside ? level_.AreaOf(*locked_room_) : Area{};
    bool found = false;
    description.ForEachMatch(builder_.world, level_.agents_room(),
                             [&](Point at) { found |= !barred.Contains(at); });
    builder_.SpendOnScan();
    return found;
  }

  const Grammar& grammar_;
  Level& level_;
  Builder& builder_;
  std::optional<Point> locked_room_;
  Color key_color_ = kRed;
};

Rules FromGrammar(Spec& spec, Grammar usual) {
  const Grammar grammar{
      .layout = LayoutOptions(spec, usual.layout),
      .count = DistractorsOption(spec, usual.count),
      .lock_chance = spec.RealOption("locked_room_prob", usual.lock_chance),
      .names_sides = spec.BoolOption("locations", usual.names_sides),
      .unblocking = spec.BoolOption("unblocking", usual.unblocking),
      .implicit_unlock =
          spec.BoolOption("implicit_unlock", usual.implicit_unlock),
      .verbs = NamesOption(spec, "action_kinds", usual.verbs,
                           {"goto", "pickup", "open", "putnext"}),
      .forms = NamesOption(spec, "instr_kinds", usual.forms,
                           {"action", "and", "seq"})};
  if (grammar.lock_chance < 0 || grammar.lock_chance > 1) {
    throw std::invalid_argument("locked_room_prob must be from 0 to 1, got " +
                                std::to_string(grammar.lock_chance));
  }
  if (grammar.lock_chance > 0 &&
      grammar.layout.rows * grammar.layout.columns == 1) {
    throw std::invalid_argument("with one room, locked_room_prob must be 0");
  }
  return {grammar.layout,
          [=](Level& level) { return Composer(grammar, level).Compose(); }};
}

[[maybe_unused]] const bool kRegistered = [] {
  constexpr Layout kSmall = {.room_size = 5, .rows = 2, .columns = 2};
  Grammar go_to{.lock_chance = 0,
                .names_sides = false,
                .unblocking = false,
                .verbs = {static_cast<int>(Verb::kGoTo)}};
  Add("GoToSeq-v0", FromGrammar, go_to);
  go_to.layout = kSmall;
  go_to.count = 4;
  Add("GoToSeqS5R2-v0", FromGrammar, go_to);
  Add("PickupLoc-v0", FromGrammar,
      {.layout = {.rows = 1, .columns = 1},
       .count = 8,
       .lock_chance = 0,
       .unblocking = false,
       .verbs = {static_cast<int>(Verb::kPickUp)},
       .forms = {kOneClause}});
  Grammar synth{
      .names_sides = false, .implicit_unlock = false, .forms = {kOneClause}};
  Add("Synth-v0", FromGrammar, synth);
  synth.layout = {.room_size = 5, .rows = 2};
  Add("SynthS5R2-v0", FromGrammar, synth);
  Add("SynthLoc-v0", FromGrammar,
      {.implicit_unlock = false, .forms = {kOneClause}});
  Add("SynthSeq-v0", FromGrammar, {.implicit_unlock = false});
  Add("MiniBossLevel-v0", FromGrammar,
      {.layout = kSmall, .count = 7, .lock_chance = 0.25});
  Add("BossLevel-v0", FromGrammar, {});
  Add("BossLevelNoUnlock-v0", FromGrammar,
      {.lock_chance = 0, .implicit_unlock = false});
  return true;
}();

}  // namespace
}  // namespace ep2::minigrid::babyai
