// Follows the objects that an instruction describes, and says when it is done.
#ifndef ENVPOOL2_ENVS_MINIGRID_BABYAI_VERIFIER_H_
#define ENVPOOL2_ENVS_MINIGRID_BABYAI_VERIFIER_H_

#include <cstdint>
#include <vector>

#include "envpool2/archive.h"
#include "envpool2/envs/minigrid/babyai/instruction.h"

namespace ep2::minigrid::babyai {

class Verifier {
 public:
  Verifier(int width, int height)
      : area_{{0, 0}, width, height},
        objects_(width * height + 1),
        places_(objects_) {}

  static size_t HeapBytes(int width, int height) {
    return 2 * (width * height + 1);
  }

  const Instruction& instruction() const { return instruction_; }

  // Finds what the instruction describes. `room` is the agent's.
  Instruction::Counts Begin(const World& world, Area room,
                            const Instruction& instruction);
  // Whether an object to be put next to another is there already, or is it.
  bool IsPartlyDone() const;
  // Moves the first clause's object into the agent's hands.
  void HandOver(World& world);

  // Does the action, and judges it.
  Verdict Step(World& world, int action);

  void Snapshot(Archive& archive);
  // Finds the described objects again, in a world that the user has changed.
  void Refresh(const World& world);

 private:
  // A bit for each description that an object fitted when the episode began.
  using Tags = uint8_t;
  static Tags ObjectTag(int clause) { return 1 << 2 * clause; }
  static Tags NeighbourTag(int clause) { return 2 << 2 * clause; }

  // All points outside the grid share the last index, whose tags stay zero.
  size_t IndexOf(Point at) const {
    return area_.Contains(at) ? at.y * area_.width + at.x : objects_.size() - 1;
  }
  Tags PlacesAround(Point at) const;
  Tags TagsAfterChange(Cell cell, Tags before) const;
  bool IsStageDone(int first) const {
    return is_done_[first] && is_done_[first + 1];
  }
  bool HoldsWhatMatters(const World& world, int clause) const;
  Verdict JudgeClause(const World& world, int action, int clause);
  Verdict JudgeStage(const World& world, int action, int first);

  Area area_;
  Instruction instruction_;
  std::array<bool, Instruction::kNumClauses> is_done_{};
  // HoldsWhatMatters when the clause was last judged, and false before that.
  std::array<bool, Instruction::kNumClauses> held_{};
  Tags carried_ = 0;
  // Both by cell. BabyAI looks up where the objects are only at the action of
  // dropping, so `places_` still has those that were taken or opened since.
  std::vector<Tags> objects_, places_;
};

}  // namespace ep2::minigrid::babyai

#endif  // ENVPOOL2_ENVS_MINIGRID_BABYAI_VERIFIER_H_
