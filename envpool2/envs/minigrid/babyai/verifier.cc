#include "envpool2/envs/minigrid/babyai/verifier.h"

#include <algorithm>
#include <utility>

namespace ep2::minigrid::babyai {
namespace {

constexpr int kNumClauses = Instruction::kNumClauses;
constexpr int kFirstStage = 0, kSecondStage = 2;

// visit(description, clause, 0 for its object or 1 for its neighbour)
template <typename Visit>
void ForEachDescription(const Instruction& instruction, Visit visit) {
  for (int i = 0; i < kNumClauses; ++i) {
    const Clause& clause = instruction.clauses[i];
    if (clause.verb != Verb::kNone) visit(clause.object, i, 0);
    if (clause.verb == Verb::kPutNext) visit(clause.neighbour, i, 1);
  }
}

void SnapshotDescription(Archive& archive, Description& description) {
  archive.Bounded(description.type, kAnyType, kBox);
  archive.Bounded(description.color, kRed, kAnyColor);
  archive.Bounded(description.side, kOnLeft, kAnywhere);
}

}  // namespace

Instruction::Counts Verifier::Begin(const World& world, Area room,
                                    const Instruction& instruction) {
  instruction_ = instruction;
  for (int i = 0; i < kNumClauses; ++i) {
    is_done_[i] = instruction.clauses[i].verb == Verb::kNone;
  }
  held_ = {};
  carried_ = 0;
  std::fill(objects_.begin(), objects_.end(), 0);
  Instruction::Counts counts{};
  ForEachDescription(instruction, [&](Description each, int clause, int part) {
    each.ForEachMatch(world, room, [&](Point at) {
      objects_[IndexOf(at)] |= ObjectTag(clause) << part;
      ++counts[clause][part];
    });
  });
  places_ = objects_;
  return counts;
}

bool Verifier::IsPartlyDone() const {
  bool found = false;
  for (int i = 0; i < kNumClauses; ++i) {
    if (instruction_.clauses[i].verb != Verb::kPutNext) continue;
    area_.ForEachPoint([&](Point at) {
      const Tags here = objects_[IndexOf(at)];
      if (here & ObjectTag(i)) {
        found |= ((here | PlacesAround(at)) & NeighbourTag(i)) != 0;
      }
    });
  }
  return found;
}

void Verifier::HandOver(World& world) {
  area_.ForEachPoint([&](Point at) {
    if (!(objects_[IndexOf(at)] & ObjectTag(0))) return;
    carried_ = std::exchange(objects_[IndexOf(at)], 0);
    world.carried = world.grid[at];
    world.grid.Set(at, {});
  });
  held_[0] = true;
}

Verdict Verifier::Step(World& world, int action) {
  const Point front = world.front();
  const bool faced_box = world.grid[front].type() == kBox;
  const bool was_carrying = !world.carried.is_empty();
  const Verdict of_world = world.Act(action);
  if (was_carrying == world.carried.is_empty()) {
    std::swap(carried_, objects_[IndexOf(front)]);
  }
  if (action == kToggle && faced_box) objects_[IndexOf(front)] = 0;
  if (action == kDrop) places_ = objects_;

  const bool is_in_second = IsStageDone(kFirstStage);
  Verdict verdict =
      JudgeStage(world, action, is_in_second ? kSecondStage : kFirstStage);
  // The action that ends the first stage may end the second, but not fail it.
  if (!is_in_second && verdict == kSuccess &&
      JudgeStage(world, action, kSecondStage) != kSuccess) {
    verdict = kGoesOn;
  }
  return verdict == kGoesOn ? of_world : verdict;
}

Verdict Verifier::JudgeStage(const World& world, int action, int first) {
  for (int i : {first, first + 1}) {
    if (is_done_[i]) continue;
    const Verdict verdict = JudgeClause(world, action, i);
    if (verdict == kFailure) return kFailure;
    is_done_[i] = verdict == kSuccess;
  }
  return IsStageDone(first) ? kSuccess : kGoesOn;
}

bool Verifier::HoldsWhatMatters(const World& world, int clause) const {
  const Verb verb = instruction_.clauses[clause].verb;
  if (verb == Verb::kPickUp) return !world.carried.is_empty();
  return verb == Verb::kPutNext && (carried_ & ObjectTag(clause));
}

Verdict Verifier::JudgeClause(const World& world, int action, int clause) {
  const Point front = world.front();
  const Tags tag = ObjectTag(clause);
  const bool holds = HoldsWhatMatters(world, clause);
  const bool held = std::exchange(held_[clause], holds);
  bool is_right = false, is_wrong = false;
  switch (instruction_.clauses[clause].verb) {
    case Verb::kGoTo:
      is_right = places_[IndexOf(front)] & tag;
      break;
    case Verb::kPickUp:
      if (action != kPickUp) break;
      is_right = !held && (carried_ & tag);
      is_wrong = holds;
      break;
    case Verb::kOpen:
      if (action != kToggle) break;
      is_right =
          world.grid[front].is_open_door() && (objects_[IndexOf(front)] & tag);
      is_wrong = world.grid[front].type() == kDoor;
      break;
    case Verb::kPutNext:
      is_right = held && !holds && (PlacesAround(front) & NeighbourTag(clause));
      break;
    case Verb::kNone:
      break;
  }
  if (is_right) return kSuccess;
  return is_wrong && instruction_.clauses[clause].is_strict ? kFailure
                                                            : kGoesOn;
}

Verifier::Tags Verifier::PlacesAround(Point at) const {
  Tags tags = 0;
  for (Point step : kAhead) tags |= places_[IndexOf(at + step)];
  return tags;
}

void Verifier::Snapshot(Archive& archive) {
  for (int i = 0; i < kNumClauses; ++i) {
    Clause& clause = instruction_.clauses[i];
    archive.Bounded(clause.verb, 0, static_cast<int>(Verb::kNone));
    SnapshotDescription(archive, clause.object);
    SnapshotDescription(archive, clause.neighbour);
    archive(clause.is_strict, is_done_[i], held_[i]);
  }
  const int64_t num_cells = area_.width * area_.height;
  archive(carried_);
  archive.Array(nullptr, objects_.data(), {num_cells});
  archive.Array(nullptr, places_.data(), {num_cells});
}

// A side was seen from where the agent started, so no other object gains it.
Verifier::Tags Verifier::TagsAfterChange(Cell cell, Tags before) const {
  Tags tags = 0;
  ForEachDescription(instruction_, [&](Description each, int clause, int part) {
    const Tags tag = ObjectTag(clause) << part;
    if (each.FitsLooksOf(cell) && (each.side == kAnywhere || before & tag)) {
      tags |= tag;
    }
  });
  return tags;
}

void Verifier::Refresh(const World& world) {
  area_.ForEachPoint([&](Point at) {
    const size_t index = IndexOf(at);
    const Tags gone = places_[index] & ~objects_[index];
    objects_[index] = TagsAfterChange(world.grid[at], objects_[index]);
    places_[index] = objects_[index] | gone;
  });
  carried_ = TagsAfterChange(world.carried, carried_);
  const int first = IsStageDone(kFirstStage) ? kSecondStage : kFirstStage;
  for (int i : {first, first + 1}) {
    if (!is_done_[i]) held_[i] = HoldsWhatMatters(world, i);
  }
}

}  // namespace ep2::minigrid::babyai
