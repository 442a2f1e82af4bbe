#include "envpool2/core/task/result_layout.h"

#include <atomic>
#include <cstring>
#include <string>

#include "envpool2/core/error.h"
#include "envpool2/core/hot_loop.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

ResultColumn ColumnOf(ResultPart part, const ep2_field& field) {
  const size_t items = RowItems(field);
  return {part, field, items, RowBytes(field),
          items * ItemBytes(Narrowed(field.dtype))};
}

ResultColumn Scalar(ResultPart part, const char* name, ep2_dtype dtype) {
  ep2_field field{};
  field.path = name;
  field.dtype = dtype;
  return ColumnOf(part, field);
}

// One value for each agent, or one for the env if it has no agents.
ResultColumn OfAgents(const Task& task, ResultPart part, const char* name,
                      ep2_dtype dtype) {
  ep2_field field = Scalar(part, name, dtype).field;
  if (task.num_agents() > 0) field.shape[field.rank++] = task.num_agents();
  return ColumnOf(part, field);
}

std::string Describe(const ep2_field& field) {
  std::string text =
      std::string(field.path) + ":" + std::to_string(field.dtype);
  for (int axis = 0; axis < field.rank; ++axis) {
    text += "," + std::to_string(field.shape[axis]);
  }
  return text + ";";
}

// FNV-1a. The value is compiled into programs, so it must not vary by process.
uint64_t Hash(const std::string& text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

template <typename From, typename To>
EP2_HOT_LOOP void Convert(const void* from, void* to, size_t items) {
  const From* __restrict wide = static_cast<const From*>(from);
  To* __restrict narrow = static_cast<To*>(to);
  for (size_t i = 0; i < items; ++i) narrow[i] = static_cast<To>(wide[i]);
}

std::atomic<bool> integers_wrapped{false};

// Adding `offset` takes the values that fit, and only those, below 2^32.
EP2_HOT_LOOP bool IntegersFit(const uint64_t* values, size_t items,
                              uint64_t offset) {
  uint64_t bits = 0;
  for (size_t i = 0; i < items; ++i) bits |= values[i] + offset;
  return bits >> 32 == 0;
}

}  // namespace

ep2_dtype Narrowed(ep2_dtype dtype) {
  switch (dtype) {
    case EP2_FLOAT64:
      return EP2_FLOAT32;
    case EP2_INT64:
      return EP2_INT32;
    case EP2_UINT64:
      return EP2_UINT32;
    default:
      return dtype;
  }
}

void CopyNarrowed(ep2_dtype dtype, const void* from, void* to, size_t items) {
  if (dtype == EP2_FLOAT64) {
    Convert<double, float>(from, to, items);
  } else if (ItemBytes(dtype) == 8) {
    Convert<uint64_t, uint32_t>(from, to, items);
    const uint64_t offset = dtype == EP2_INT64 ? uint64_t{1} << 31 : 0;
    if (!IntegersFit(static_cast<const uint64_t*>(from), items, offset))
      integers_wrapped = true;
  } else {
    std::memcpy(to, from, items * ItemBytes(dtype));
  }
}

bool TakeIntegersWrapped() {
  return integers_wrapped && integers_wrapped.exchange(false);
}

ResultLayout::ResultLayout(const Task& task, Autoreset autoreset,
                           OnError on_error)
    : columns_{OfAgents(task, ResultPart::kReward, "reward", EP2_FLOAT64),
               OfAgents(task, ResultPart::kTerminated, "terminated", EP2_BOOL),
               OfAgents(task, ResultPart::kTruncated, "truncated", EP2_BOOL),
               Scalar(ResultPart::kInfo, "env_id", EP2_INT32)},
      autoreset_(autoreset),
      num_fields_(task.spec().observation.count + task.spec().info.count) {
  if (task.num_agents() > 0 && !task.composition()) {
    Throw(Fault::kValue, task.entry().id, " runs only with its agents joined");
  }
  const auto add_view = [&](ResultPart observation, ResultPart info) {
    columns_.push_back(Scalar(info, "elapsed_step", EP2_INT32));
    columns_.push_back(OfAgents(task, info, "episode_return", EP2_FLOAT64));
    for (const ep2_field& field : task.spec().observation) {
      columns_.push_back(ColumnOf(observation, field));
    }
    for (const ep2_field& field : task.spec().info) {
      columns_.push_back(ColumnOf(info, field));
      if (on_error == OnError::kTruncate &&
          std::strcmp(field.path, "failed") == 0) {
        Throw(Fault::kValue, task.entry().id,
              " has its own info 'failed', a key that the pool needs to report "
              "faults");
      }
    }
    if (on_error == OnError::kTruncate)
      columns_.push_back(Scalar(info, "failed", EP2_BOOL));
  };
  add_view(ResultPart::kObservation, ResultPart::kInfo);
  view_size_ = static_cast<int>(columns_.size()) - kFirstViewColumn;
  if (autoreset == Autoreset::kSameStep) {
    add_view(ResultPart::kFinalObservation, ResultPart::kFinalInfo);
  }

  std::string text = task.entry().id;
  for (const ep2_field& field : task.spec().action) text += Describe(field);
  for (const ResultColumn& column : columns_) text += Describe(column.field);
  signature_ = Hash(text) >> 1;  // MLIR attributes are signed.
}

size_t ResultLayout::RowBytes() const {
  size_t bytes = 0;
  for (const ResultColumn& column : columns_) bytes += column.wide_bytes;
  return bytes;
}

}  // namespace ep2
