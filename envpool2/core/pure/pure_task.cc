#include "envpool2/core/pure/pure_task.h"

#include <algorithm>
#include <utility>

#include "envpool2/core/buffers.h"
#include "envpool2/core/pure/pure_state.h"

namespace ep2 {
namespace {

// A tile's states should stay in the nearest cache from its load to its save.
int32_t TileRowsFor(const Task& task, size_t body_bytes) {
  constexpr size_t kTileBytes = 24 * 1024;
  const auto rows = static_cast<int32_t>(
      std::clamp<size_t>(kTileBytes / body_bytes, 1, EP2_MAX_TILE));
  return RoundUp(rows, task.tile_multiple());
}

}  // namespace

PureTask::PureTask(std::shared_ptr<const Task> given,
                   const PoolSettings& settings)
    : task(std::move(given)),
      settings(settings),
      format(*task, settings),
      step_layout(*task, settings.autoreset),
      view_layout(*task, Autoreset::kDisabled),
      body_bytes(sizeof(StateHead) +
                 RoundUp<size_t>(task->spec().state_bytes, 8)),
      params_bytes(StateFormat::SnapshotOffsetOf(*task) -
                   StateFormat::kHeaderBytes),
      tile_rows(TileRowsFor(*task, body_bytes)) {
  format.RequireSnapshots();
}

}  // namespace ep2
