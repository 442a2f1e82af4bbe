// A task with several agents, as one with a single reward and ending. What each
// agent gets is in its AgentTable.
//
// A snapshot is the task's, and then the table's. As with frame_stack, the core
// must observe a slot before it saves or advances it: that tells whose turn it
// is.
#include <memory>
#include <utility>
#include <vector>

#include "envpool2/core/agents/agent_table.h"
#include "envpool2/core/agents/roster.h"
#include "envpool2/core/borrowed.h"
#include "envpool2/core/compose/composite.h"
#include "envpool2/core/error.h"

namespace ep2 {
namespace compose {
namespace {

class AgentEnvs final : public TaskEnvs {
 public:
  AgentEnvs(const Task& task, const Roster& roster, int32_t num_envs)
      : TaskEnvs(task, num_envs), roster_(roster), table_(roster, num_envs) {}

  AgentTable* agents() override { return &table_; }

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) override {
    for (int32_t i = 0; i < args.num_rows; ++i) {
      table_.Restart(ep2_slot_of(&tile, args.rows[i]));
    }
    TaskEnvs::Reset(tile, args);
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args,
               StepCounts steps) override {
    struct Room {
      std::vector<double> rewards;
      std::vector<uint8_t> endings;
    };
    Borrowed<Room> room;
    auto& [rewards, endings] = *room;
    const size_t entries = tile.count * roster_.size();
    if (endings.size() < entries) {
      rewards.resize(2 * entries);
      endings.resize(entries);
    }
    const ep2_advance_args of_agents{args.live, args.action, rewards.data(),
                                     rewards.data() + entries, endings.data()};
    TaskEnvs::Advance(tile, of_agents, steps);
    table_.Note(tile, of_agents, args);
  }

  void Observe(const ep2_tile& tile, RowList rows,
               void* const* fields) override {
    TaskEnvs::Observe(tile, rows, fields);
    if (!roster_.takes_turns()) return;
    const auto* to_act = static_cast<const uint8_t*>(
        fields[task().spec().observation.count + roster_.info_fields().to_act]);
    if (!rows.rows) return table_.NoteTurns(tile, to_act);
    ep2_tile one = tile;
    one.count = 1;
    one.slots = nullptr;
    for (int32_t i = 0; i < rows.count; ++i) {
      one.first = ep2_slot_of(&tile, rows[i]);
      table_.NoteTurns(one, to_act + rows[i] * roster_.size());
    }
  }

  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) override {
    TaskEnvs::Save(tile, rows, stride);
    table_.Save(tile, rows + task().spec().state_bytes, stride);
  }

  void Load(const ep2_tile& tile, const uint8_t* rows,
            int64_t stride) override {
    TaskEnvs::Load(tile, rows, stride);
    table_.Load(tile, rows + task().spec().state_bytes, stride);
  }

  // The user may have set whose turn it is, and need not observe.
  void Refresh(const ep2_tile& tile) override {
    TaskEnvs::Refresh(tile);
    if (!roster_.takes_turns()) return;
    Borrowed<FieldRoom, AgentEnvs> unseen;
    Observe(tile, RowList::All(tile),
            unseen->For(task().spec(), tile.count, nullptr));
  }

 private:
  const Roster& roster_;
  AgentTable table_;
};

class Agents final : public Decorator {
 public:
  explicit Agents(SharedTask task)
      : Decorator(std::move(task)),
        roster_(inner()),
        added_bytes_(roster_.size() * AgentTable::kSavedBytesPerAgent) {
    spec_.observation = roster_.observation();
    spec_.action = roster_.action();
    spec_.info = roster_.info();
    spec_.bytes_per_env += roster_.size() * AgentTable::kBytesPerAgent;
    if (spec_.state_bytes > 0) spec_.state_bytes += added_bytes_;
  }

 private:
  std::unique_ptr<Envs> Create(int32_t num_envs) const override {
    return std::make_unique<AgentEnvs>(inner(), roster_, num_envs);
  }

  void Upgrade(const ep2_upgrade_args& args) const override {
    UpgradeAllBut(added_bytes_, "agents", args);
  }

  const Roster roster_;
  const int64_t added_bytes_;  // to a snapshot
};

}  // namespace
}  // namespace compose

SharedTask JoinAgents(SharedTask task) {
  if (task->num_agents() == 0 || task->composition()) {
    Throw(Fault::kValue, task->entry().id, " has no agents to join");
  }
  return compose::Composite::Finish(
      std::make_shared<compose::Agents>(std::move(task)));
}

}  // namespace ep2
