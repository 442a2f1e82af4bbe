#include "envpool2/envs/minigrid/babyai/instruction.h"

#include "envpool2/envs/minigrid/builder.h"

namespace ep2::minigrid::babyai {
namespace {

void Say(Description description, int count, std::string& text) {
  constexpr const char* kSides[] = {" on your left", " on your right",
                                    " in front of you", " behind you", ""};
  text += count > 1 ? "a " : "the ";
  if (description.color != kAnyColor) {
    text.append(NameOf(description.color)).append(" ");
  }
  text += description.type == kAnyType ? "object" : NameOf(description.type);
  text += kSides[description.side];
}

void Say(const Clause& clause, std::array<int, 2> counts, std::string& text) {
  constexpr const char* kVerbs[] = {"go to ", "pick up ", "open ", "put "};
  text += kVerbs[static_cast<int>(clause.verb)];
  Say(clause.object, counts[0], text);
  if (clause.verb != Verb::kPutNext) return;
  text += " next to ";
  Say(clause.neighbour, counts[1], text);
}

}  // namespace

int Instruction::CountErrands() const {
  int count = 0;
  for (const Clause& clause : clauses) {
    count += (clause.verb != Verb::kNone) + (clause.verb == Verb::kPutNext);
  }
  return count;
}

std::string Instruction::Words(const Counts& counts) const {
  std::string text;
  text.reserve(kMissionBytes);
  const auto say_stage = [&](int first, const char* link) {
    for (int i = first; i < first + 2 && clauses[i].verb != Verb::kNone; ++i) {
      text += i == first ? link : " and ";
      Say(clauses[i], counts[i], text);
    }
  };
  if (names_second_first) {
    say_stage(2, "");
    say_stage(0, " after you ");
  } else {
    say_stage(0, "");
    say_stage(2, ", then ");
  }
  return text;
}

}  // namespace ep2::minigrid::babyai
