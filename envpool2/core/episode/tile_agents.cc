// The part of Tile that gives each agent its results. The rest of Tile has
// written one value for each env at the start of those columns.
#include <algorithm>

#include "envpool2/core/agents/agent_table.h"
#include "envpool2/core/episode/tile.h"

namespace ep2 {

void Episodes::Tile::SettleAgents(const uint8_t* mask) {
  using Cut = AgentTable::Cut;
  auto* terminated = Output<uint8_t>(kTerminated);
  auto* truncated = Output<uint8_t>(kTruncated);
  // Agents end an episode by terminating it, so only the pool truncates one.
  for (int row = 0; row < rows_.count; ++row) {
    if (!truncated[row]) continue;
    const Cut cut = phases_[row] & kFailed ? Cut::kFault : Cut::kTimeLimit;
    owner_.agents_->CutShort(rows_.Env(row), cut);
  }
  owner_.agents_->Settle(
      rows_, {Output(kReward), terminated, truncated, results_.narrow});
  const size_t size = RowBytes(kTerminated);
  for (int row = 0; mask && row < rows_.count; ++row) {
    if (mask[row]) continue;
    std::fill_n(terminated + row * size, size, 0);
    std::fill_n(truncated + row * size, size, 0);
  }
}

void Episodes::Tile::ShowAgents(bool after_restart) const {
  const Roster::InfoFields& fields = owner_.agents_->roster().info_fields();
  const int first_info = kFirstViewColumn + kFirstFieldInView +
                         owner_.task_.spec().observation.count;
  const auto flags = [&](int field) {
    return field < 0 ? nullptr : Output<uint8_t>(first_info + field);
  };
  uint8_t* done = flags(fields.done);
  std::transform(phases_, phases_ + rows_.count, done,
                 [](uint8_t phase) { return (phase & kEnded) != 0; });
  owner_.agents_->Show(
      rows_, done,
      {Output(kFirstViewColumn + kEpisodeReturn), flags(fields.to_act),
       flags(fields.action_mask), results_.narrow});
  for (int i = 0; after_restart && i < num_listed_; ++i) done[listed_[i]] = 1;
}

}  // namespace ep2
