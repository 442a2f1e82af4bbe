// Where each agent of each env is in its episode.
//
// The task that core/compose/agents.cc makes owns the table, notes in it what
// the family reports, and saves it with the family's snapshot. To the rest of
// the core that task has one reward and one ending, so time limits, autoreset
// and faults work as ever. Once those have had their say, the tile settles the
// step here and gets the results for each agent.
//
// Calls on different envs may overlap. Arrays have an entry for each agent.
#ifndef ENVPOOL2_CORE_AGENTS_AGENT_TABLE_H_
#define ENVPOOL2_CORE_AGENTS_AGENT_TABLE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/agents/roster.h"
#include "envpool2/core/buffers.h"
#include "envpool2/core/selection.h"

namespace ep2 {

class AgentTable {
 public:
  static constexpr size_t kBytesPerAgent = 3 * sizeof(double) + 1;
  // A snapshot has the returns, and then a byte of flags for each agent.
  static constexpr size_t kSavedBytesPerAgent = sizeof(double) + 1;

  // What the pool adds to the endings that the family has reported.
  enum class Cut : uint8_t { kTimeLimit, kFault };

  // A tile's results, from its first row.
  struct StepArrays {
    void* reward;  // float if `narrow`, else double
    uint8_t *terminated, *truncated;
    bool narrow;
  };
  struct ViewArrays {
    void* episode_return;           // float if `narrow`, else double
    uint8_t *to_act, *action_mask;  // the mask is null if there is none
    bool narrow;
  };

  AgentTable(const Roster& roster, int32_t num_envs);

  const Roster& roster() const { return roster_; }

  void Restart(int32_t env);
  // Adds one advance of the family, `of_agents`, to the step that is yet to be
  // settled. Fills `of_envs` with what stands for all agents of each row. No
  // caller gets that reward, which the core only checks: it is zero, or an
  // agent's that does not fit a float.
  void Note(const ep2_tile& tile, const ep2_advance_args& of_agents,
            const ep2_advance_args& of_envs);
  void NoteTurns(const ep2_tile& tile, const uint8_t* to_act);
  void Save(const ep2_tile& tile, uint8_t* to, size_t stride) const;
  void Load(const ep2_tile& tile, const uint8_t* from, size_t stride);

  // Whether the next step reads this element of the env's action field.
  bool Reads(int32_t env, int field, size_t item) const {
    return !roster_.IsPadding(field, item) &&
           status_[env * size_ + roster_.AgentOf(field, item)] == 0;
  }
  // Truncates the agents that had not ended before this step.
  void CutShort(int32_t env, Cut cut);
  // Ends the step of each row, and writes its results.
  void Settle(const TileRows& rows, const StepArrays& to);
  void ShowEndings(int32_t env, uint8_t* terminated, uint8_t* truncated) const;
  // The task has just observed. `done` has an entry for each row.
  void Show(const TileRows& rows, const uint8_t* done,
            const ViewArrays& to) const;

 private:
  // Calls visit(first entry here, first entry in the tile's arrays, entries)
  // for each stretch of the rows that is consecutive in both.
  template <typename Visit>
  void ForEachSpan(const TileRows& rows, Visit visit) const;
  void AllowAll(int32_t rows, uint8_t* masks) const;
  void CompleteMasks(int32_t rows, uint8_t* masks) const;

  const Roster& roster_;
  const size_t size_;
  std::vector<uint8_t> all_legal_;  // one env's action_mask
  Array<uint8_t> status_;
  Array<double> returns_;
  // Of the step that is yet to be settled, and zero between steps.
  Array<double> rewards_, earned_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_AGENTS_AGENT_TABLE_H_
