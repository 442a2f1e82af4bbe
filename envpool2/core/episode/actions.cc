#include "envpool2/core/episode/actions.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <type_traits>

#include "envpool2/core/agents/agent_table.h"
#include "envpool2/core/error.h"
#include "envpool2/core/hot_loop.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

// Returns whether all values are in [low, high].
template <typename From, typename To>
EP2_HOT_LOOP bool CopyInRange(const From* __restrict from, To* __restrict to,
                              size_t items, From low, From high) {
  // As wide as From, so that the loop needs no packing.
  std::conditional_t<sizeof(From) == 8, int64_t, int32_t> outside = 0;
  for (size_t i = 0; i < items; ++i) {
    const From value = from[i];
    outside |= !((value >= low) & (value <= high));
    to[i] = static_cast<To>(value);
  }
  return outside == 0;
}

template <typename From, typename To>
class Stager {
 public:
  Stager(ep2_fields fields, int index, const void* from, std::byte* to,
         const AgentTable* agents, InvalidActions* invalid)
      : field_(fields.items[index]),
        index_(index),
        width_(RowItems(field_)),
        from_(static_cast<const From*>(from)),
        to_(reinterpret_cast<To*>(to)),
        agents_(agents),
        invalid_(invalid) {}

  void Stage(const Selection& selection, const uint8_t* mask) const {
    const bool one_range = !field_.discrete || field_.num_bounds == 1;
    for (const Run& run : selection.runs()) {
      if (one_range && Copy(run, 0, run.count * width_)) continue;
      for (int32_t i = 0; i < run.count; ++i) {
        if (!mask || mask[run.row + i]) StageRow({run.env + i, run.row + i, 1});
      }
    }
  }

 private:
  // A continuous action need only be finite: its bounds are the env's matter.
  std::pair<From, From> Range(size_t item) const {
    if constexpr (std::is_integral_v<From>) {
      const size_t bound = field_.num_bounds == 1 ? 0 : item;
      return {static_cast<From>(field_.low[bound]),
              static_cast<From>(field_.high[bound])};
    } else {
      using Smaller = std::conditional_t<sizeof(From) < sizeof(To), From, To>;
      constexpr From kLargest = std::numeric_limits<Smaller>::max();
      return {-kLargest, kLargest};
    }
  }

  bool Copy(Run run, size_t item, size_t items) const {
    const auto [low, high] = Range(item);
    return CopyInRange(from_ + run.row * width_ + item,
                       to_ + run.env * width_ + item, items, low, high);
  }

  void StageRow(Run run) const {
    for (size_t item = 0; item < width_; ++item) {
      if (Copy(run, item, 1)) continue;
      const auto [low, high] = Range(item);
      if (agents_ && !agents_->Reads(run.env, index_, item)) {
        to_[run.env * width_ + item] =
            field_.discrete ? static_cast<To>(low) : 0;
        continue;
      }
      const From value = from_[run.row * width_ + item];
      const std::string cause =
          Join(NameOf(item), " is ", value, ", expected ",
               field_.discrete ? Join("an integer from ", low, " to ", high)
                               : Join("a finite float", 8 * sizeof(To)));
      if (invalid_) return invalid_->Add(run.env, cause);
      Throw(Fault::kValue, "env ", run.env, ": ", cause);
    }
  }

  std::string NameOf(size_t item) const {
    const size_t own_width = width_ / (agents_ ? agents_->roster().size() : 1);
    std::string name = "action";
    if (*field_.path) name += Join(" '", field_.path, "'");
    if (own_width > 1) name += Join(" element ", item % own_width);
    if (agents_) name += Join(" of ", agents_->roster().name(item / own_width));
    return name;
  }

  const ep2_field& field_;
  const int index_;
  const size_t width_;
  const From* from_;
  To* to_;
  const AgentTable* agents_;
  InvalidActions* invalid_;
};

}  // namespace

ActionTable::ActionTable(ep2_fields fields, int32_t num_envs,
                         const AgentTable* agents)
    : fields_(fields), agents_(agents) {
  for (const ep2_field& field : fields) {
    row_bytes_.push_back(RowBytes(field));
    columns_.emplace_back(RowBytes(field) * num_envs);
  }
}

size_t ActionTable::WordsToGather(int32_t rows) const {
  size_t words = 0;
  for (int i = 0; i < fields_.count; ++i) words += WordsOf(i, rows);
  return words;
}

void ActionTable::Gather(const TileRows& rows, uint64_t* storage,
                         const void** arrays) const {
  for (int i = 0; i < fields_.count; storage += WordsOf(i++, rows.count)) {
    arrays[i] = storage;
    auto* to = reinterpret_cast<std::byte*>(storage);
    for (int32_t row = 0; row < rows.count; ++row, to += row_bytes_[i]) {
      std::memcpy(to, Row(i, rows.Env(row)), row_bytes_[i]);
    }
  }
}

void ActionTable::Stage(const Selection& selection, const ActionArray* arrays,
                        const uint8_t* mask, InvalidActions* invalid) {
  // Those of an earlier call that was refused, or interrupted, before they ran.
  if (invalid && !invalid->empty()) {
    selection.ForEachRow([&](int32_t env, int32_t) { invalid->Take(env); });
  }
  for (int i = 0; i < fields_.count; ++i) {
    const ep2_field& field = fields_.items[i];
    const auto stage = [&](auto from, auto to) {
      Stager<decltype(from), decltype(to)>(fields_, i, arrays[i].data,
                                           columns_[i].data(), agents_, invalid)
          .Stage(selection, mask);
    };
    const auto stage_real = [&](auto from) {
      field.dtype == EP2_FLOAT32 ? stage(from, float{}) : stage(from, double{});
    };
    const ep2_dtype given = arrays[i].dtype;
    if (field.discrete && given == EP2_INT32) {
      stage(int32_t{}, int32_t{});
    } else if (field.discrete && given == EP2_INT64) {
      stage(int64_t{}, int32_t{});
    } else if (!field.discrete && given == EP2_FLOAT32) {
      stage_real(float{});
    } else if (!field.discrete && given == EP2_FLOAT64) {
      stage_real(double{});
    } else {
      Throw(Fault::kType, "the action must hold ",
            field.discrete ? "integers" : "floats");
    }
  }
}

}  // namespace ep2
