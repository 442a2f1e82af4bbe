// The part of Tile that writes the results of a call.
#include <algorithm>
#include <cstring>

#include "envpool2/core/episode/tile.h"
#include "envpool2/core/hot_loop.h"

namespace ep2 {
namespace {

EP2_HOT_LOOP void CountFrom(int32_t first, int rows, int32_t* numbers) {
  for (int i = 0; i < rows; ++i) numbers[i] = first + i;
}

}  // namespace

void Episodes::Tile::WriteReals(int column, const double* values) const {
  if (results_.narrow) {
    CopyNarrowed(EP2_FLOAT64, values, Output(column), rows_.count);
  } else {
    std::memcpy(Output(column), values, rows_.count * sizeof(double));
  }
}

void Episodes::Tile::WriteEnvIds() const {
  if (rows_.envs) {
    std::memcpy(Output(kEnvId), rows_.envs, rows_.count * sizeof(int32_t));
  } else {
    CountFrom(rows_.first_env, rows_.count, Output<int32_t>(kEnvId));
  }
}

void Episodes::Tile::WriteView(bool only_listed) {
  const bool some_rows = only_listed && optional_.observe_rows;
  // Fields that must be narrowed pass through scratch memory.
  const int first = kFirstViewColumn + kFirstFieldInView;
  const int num_fields = layout_.num_fields();
  const ResultColumn* columns = &layout_.columns()[first];
  const auto wide_items = [&](int i) -> size_t {
    const bool narrowed = RowBytes(first + i) != columns[i].wide_bytes;
    return narrowed ? columns[i].items * rows_.count : 0;
  };
  size_t total = 0;
  for (int i = 0; i < num_fields; ++i) total += wide_items(i);
  uint64_t* wide = Room(scratch_.wide_values, total);
  void** fields = Room(scratch_.fields, num_fields);
  for (int i = 0; i < num_fields; ++i) {
    fields[i] = wide_items(i) ? static_cast<void*>(wide) : Output(first + i);
    wide += wide_items(i);
  }
  observing_ = true;
  if (some_rows) {
    optional_.observe_rows(envs(), &tile_, listed_, num_listed_, fields);
  } else {
    entry_.observe(envs(), &tile_, fields);
  }
  observing_ = false;
  if (recovery_) {
    if (ends_failed_ && !failures_.empty()) EndFailedEpisodes();
    ReplaceFailedFields(fields, only_listed);
    auto* failed = Output<uint8_t>(first + num_fields);
    any_ended_ ? std::copy_n(failed_, rows_.count, failed)
               : std::fill_n(failed, rows_.count, 0);
  }
  std::memcpy(Output(kFirstViewColumn + kElapsedStep), elapsed_,
              rows_.count * sizeof(int32_t));
  WriteReals(kFirstViewColumn + kEpisodeReturn, returns_);

  for (int i = 0; i < num_fields && total > 0; ++i) {
    if (wide_items(i) == 0) continue;
    const ResultColumn& column = columns[i];
    const auto narrow = [&](size_t row, size_t count) {
      CopyNarrowed(column.field.dtype,
                   static_cast<std::byte*>(fields[i]) + row * column.wide_bytes,
                   Output(first + i) + row * column.narrow_bytes,
                   count * column.items);
    };
    if (!some_rows) narrow(0, rows_.count);
    for (int j = 0; some_rows && j < num_listed_; ++j) narrow(listed_[j], 1);
  }
}

void Episodes::Tile::CopyToFinalView() const {
  const int from = kFirstViewColumn, to = layout_.final_view();
  for (int i = 0; i < layout_.view_size(); ++i) {
    if (const size_t bytes = rows_.count * RowBytes(from + i)) {
      std::memcpy(Output(to + i), Output(from + i), bytes);
    }
  }
}

void Episodes::Tile::WriteRest() {
  for (int column : {kReward, kTerminated, kTruncated}) {
    std::memset(Output(column), 0, rows_.count * RowBytes(column));
  }
  WriteEnvIds();
  Observe();
  if (layout_.autoreset() == Autoreset::kSameStep) {
    CopyToFinalView();
  }
}

}  // namespace ep2
