#include "envpool2/core/pure/pure_tile.h"

#include <cstring>

#include "envpool2/core/pure/pure_state.h"
#include "envpool2/core/pure/stored_rows.h"

namespace ep2 {

void PureTile::Run(int32_t row, int32_t count) {
  if (Try(row, count)) return;
  for (int32_t each = row; each < row + count; ++each) {
    if (count == 1 || !Try(each, 1)) Fail(each);
  }
}

Slots& PureTile::SlotsFor(int32_t row, int32_t count) {
  if (!slots_ || slots_->spoiled()) {
    slots_ = std::make_unique<Slots>(pure_, pure_.step_layout, pure_.tile_rows);
  }
  slots_->Select(call_, row, count);
  return *slots_;
}

bool PureTile::Try(int32_t row, int32_t count) {
  if (call_.failed) std::memset(call_.failed + row, 0, count);
  switch (call_.operation) {
    case PureOperation::kReset:
      return TryReset(row, count);
    case PureOperation::kStep: {
      Slots& slots = SlotsFor(row, count);
      if (!slots.Load() || !slots.Step()) return false;
      slots.Save();
      KeepEndings(row, count);
      return true;
    }
    case PureOperation::kObserve: {
      Slots& slots = SlotsFor(row, count);
      return slots.Load() && slots.Observe();
    }
    case PureOperation::kGetFields: {
      Slots& slots = SlotsFor(row, count);
      return slots.Load() && slots.GetFields();
    }
    case PureOperation::kToRows:
      for (int32_t i = 0; i < count; ++i) WriteStoredRow(pure_, call_, row + i);
      return true;
    case PureOperation::kFromRows:
      for (int32_t i = 0; i < count; ++i) ReadStoredRow(pure_, call_, row + i);
      return true;
    default:
      return TryChange(row, count);
  }
}

// A task may carry something over even a seeded reset, such as a count of its
// episodes. Only slots that are new give what a new pool gives.
bool PureTile::TryReset(int32_t row, int32_t count) {
  Slots fresh(pure_, pure_.view_layout, count);
  fresh.Select(call_, row, count);
  if (!fresh.SetParams() || !fresh.Reset()) return false;
  fresh.Save();
  fresh.SaveParams();
  return true;
}

bool PureTile::TryChange(int32_t row, int32_t count) {
  Slots& slots = SlotsFor(row, count);
  const bool sets_params = call_.operation == PureOperation::kSetParams;
  const bool reseeds = call_.operation == PureOperation::kReseed;
  if (!slots.Load() || !(sets_params ? slots.SetParams()
                         : reseeds   ? slots.Reseed()
                                     : slots.SetFields())) {
    return false;
  }
  const size_t stride = pure_.body_bytes;
  StateHead heads[EP2_MAX_TILE];
  for (int32_t i = 0; i < count; ++i) {
    heads[i] = StateHead::Of(call_.bodies + (row + i) * stride);
  }
  slots.Save();
  if (sets_params) slots.SaveParams();
  for (int32_t i = 0; i < count; ++i) {
    uint8_t* body = call_.next_bodies + (row + i) * stride;
    if (StateHead::Of(body).IsPossible()) heads[i].WriteTo(body);
  }
  return true;
}

void PureTile::Fail(int32_t row) {
  ClearResults(row);
  if (call_.failed) call_.failed[row] = 1;
  if (call_.operation == PureOperation::kStep) return FailStep(row);
  if (call_.operation == PureOperation::kGetFields) {
    return MarkUnknown(*pure_.task, *call_.fields, row);
  }
  // There is no good state to give, and zeros fail in every later call.
  if (const size_t bytes = pure_.body_bytes; call_.next_bodies) {
    std::memset(call_.next_bodies + row * bytes, 0, bytes);
  }
  if (const size_t bytes = pure_.params_bytes; call_.next_params) {
    std::memset(call_.next_params + row * bytes, 0, bytes);
  }
}

// The episode is truncated at the state that came in. One that cannot be loaded
// or restarted stays as it is.
void PureTile::FailStep(int32_t row) {
  const size_t offset = row * pure_.body_bytes;
  std::memmove(call_.next_bodies + offset, call_.bodies + offset,
               pure_.body_bytes);
  Slots& slots = SlotsFor(row, 1);
  const ResultLayout& layout = pure_.step_layout;
  bool ended = slots.Load();
  if (ended) {
    slots.End();
    if (pure_.settings.autoreset == Autoreset::kSameStep) {
      ended = slots.Observe(layout.final_view()) && slots.Restart();
    }
  }
  if (ended && slots.Observe()) {
    slots.Save();
  } else {
    ClearResults(row);
    Fill(kTruncated, row, 1);
  }
  FillAgentInfo("done", row);
  KeepEndings(row, 1);
}

void PureTile::ClearResults(int32_t row) const {
  for (size_t i = 0; i < pure_.step_layout.columns().size(); ++i) {
    Fill(i, row, 0);
  }
  FillAgentInfo("action_mask", row);
}

void PureTile::Fill(size_t column, int32_t row, uint8_t byte) const {
  const auto [arrays, narrow] = call_.results;
  if (!arrays || !arrays[column]) return;
  const size_t bytes = pure_.step_layout.columns()[column].RowBytes(narrow);
  std::memset(static_cast<std::byte*>(arrays[column]) + row * bytes, byte,
              bytes);
}

void PureTile::FillAgentInfo(std::string_view key, int32_t row) const {
  const auto& columns = pure_.step_layout.columns();
  for (size_t i = 0; pure_.task->num_agents() > 0 && i < columns.size(); ++i) {
    const ResultPart part = columns[i].part;
    if ((part == ResultPart::kInfo || part == ResultPart::kFinalInfo) &&
        key == columns[i].field.path) {
      Fill(i, row, 1);
    }
  }
}

void PureTile::KeepEndings(int32_t row, int32_t count) const {
  if (pure_.settings.autoreset != Autoreset::kDisabled) return;
  // Agents have their endings in the snapshot, and the head's are not read.
  const size_t width = pure_.step_layout.columns()[kTerminated].items;
  const auto flag = [&](int column, int32_t row) {
    return static_cast<const uint8_t*>(
        call_.results.arrays[column])[row * width];
  };
  for (int32_t each = row; each < row + count; ++each) {
    uint8_t* body = call_.next_bodies + each * pure_.body_bytes;
    StateHead head = StateHead::Of(body);
    if (!(head.phase & kEnded)) continue;
    head.terminated = flag(kTerminated, each);
    head.truncated = flag(kTruncated, each);
    head.failed = call_.failed[each];
    head.WriteTo(body);
  }
}

}  // namespace ep2
