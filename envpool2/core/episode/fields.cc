#include "envpool2/core/episode/fields.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "envpool2/core/episode/bounds.h"
#include "envpool2/core/error.h"
#include "envpool2/core/real_numbers.h"
#include "envpool2/core/task/result_layout.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

size_t ItemsOf(const Task& task, const FieldArray& array) {
  return RowItems(task.named_field(array.index).field);
}

uint8_t* RowOf(const Task& task, const FieldArray& array, int32_t row) {
  return static_cast<uint8_t*>(array.data) +
         row * ItemsOf(task, array) * ItemBytes(array.dtype);
}

// Returns false, and writes nothing, if T cannot hold the value.
template <typename T>
bool Store(double value, uint8_t* to) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    const double past_highest = std::ldexp(1, Limits::digits);
    if (!(value >= static_cast<double>(Limits::lowest()) &&
          value < past_highest && value == std::floor(value))) {
      return false;
    }
  }
  const auto stored = static_cast<T>(value);
  if (std::isinf(stored)) return false;
  std::memcpy(to, &stored, sizeof(T));
  return true;
}

bool StoreAs(ep2_dtype dtype, double value, uint8_t* to) {
  switch (dtype) {
    case EP2_BOOL:
      return Store<bool>(value, to);
    case EP2_INT8:
      return Store<int8_t>(value, to);
    case EP2_UINT8:
      return Store<uint8_t>(value, to);
    case EP2_INT16:
      return Store<int16_t>(value, to);
    case EP2_UINT16:
      return Store<uint16_t>(value, to);
    case EP2_INT32:
      return Store<int32_t>(value, to);
    case EP2_UINT32:
      return Store<uint32_t>(value, to);
    case EP2_INT64:
      return Store<int64_t>(value, to);
    case EP2_UINT64:
      return Store<uint64_t>(value, to);
    case EP2_FLOAT32:
      return Store<float>(value, to);
    case EP2_FLOAT64:
      return Store<double>(value, to);
    default:  // Python converts to float16.
      return false;
  }
}

// One row of new values in the field's own dtype, until this thread's next
// call. `env` is for the error.
const void* Converted(const Task& task, const FieldArray& array, int32_t row,
                      int32_t env) {
  const ep2_field& field = task.named_field(array.index).field;
  const uint8_t* given = RowOf(task, array, row);
  if (array.dtype == field.dtype) return given;
  thread_local std::vector<double> room;
  const size_t items = RowItems(field);
  room.resize(items);
  auto* to = reinterpret_cast<uint8_t*>(room.data());
  for (size_t i = 0; i < items; ++i, to += ItemBytes(field.dtype)) {
    const double value = NumberAt(array.dtype, given, i);
    if (!StoreAs(field.dtype, value, to)) {
      Throw(Fault::kValue, "env ", env, ": field ", field.path, " holds ",
            DtypeName(field.dtype), ", and cannot be ", value);
    }
  }
  return room.data();
}

// `values` has the field's own dtype.
void WriteRow(const Task& task, const void* values, const FieldArray& array,
              int32_t row) {
  const ep2_field& field = task.named_field(array.index).field;
  uint8_t* to = RowOf(task, array, row);
  if (array.dtype == field.dtype) {
    std::copy_n(static_cast<const uint8_t*>(values), RowBytes(field), to);
  } else {
    // A snapshot's fields may have any alignment.
    thread_local std::vector<uint64_t> aligned;
    aligned.resize(RowItems(field));
    for (size_t i = 0; i < aligned.size(); ++i) {
      aligned[i] = ReadAt<uint64_t>(values, i);
    }
    CopyNarrowed(field.dtype, aligned.data(), to, aligned.size());
  }
}

// All computed fields of a call come from one read, which may be a simulation.
void ReadComputed(const Task& task, const double* params,
                  const uint8_t* snapshot, const FieldArrays& arrays,
                  int32_t row, size_t items) {
  thread_local std::vector<double> room;
  thread_local std::vector<double*> places;
  const size_t stored = task.state_fields().size();
  room.resize(items + 1);  // So that no place is null.
  places.assign(task.computed_fields().size(), nullptr);
  double* next = room.data();
  for (const FieldArray& array : arrays) {
    if (array.index < stored) continue;
    places[array.index - stored] = next;
    next += ItemsOf(task, array);
  }
  const ep2_computed_fields& hooks = task.computed_hooks();
  if (!hooks.read(hooks.context, params, snapshot, places.data())) {
    std::fill(room.begin(), room.end(), NAN);
  }
  for (const FieldArray& array : arrays) {
    if (array.index < stored) continue;
    WriteRow(task, places[array.index - stored], array, row);
  }
}

}  // namespace

FieldArrays SkipRows(const Task& task, FieldArrays arrays, int32_t rows) {
  for (FieldArray& array : arrays) array.data = RowOf(task, array, rows);
  return arrays;
}

void CheckFields(const Task& task, const Selection& selection,
                 const uint8_t* mask, const FieldArrays& arrays) {
  for (const FieldArray& array : arrays) {
    const ep2_state_field& target = task.named_field(array.index);
    if (target.access != EP2_STATE_WRITABLE) {
      Throw(Fault::kValue, "the field ", target.field.path, " cannot be set");
    }
    selection.ForEachRow([&](int32_t env, int32_t row) {
      if (mask && !mask[row]) return;
      CheckBounds(env, "field", target.field, Converted(task, array, row, env));
    });
  }
}

void PatchSnapshot(const Task& task, const FieldArrays& arrays, int32_t row,
                   uint8_t* snapshot) {
  const size_t stored = task.state_fields().size();
  for (const FieldArray& array : arrays) {
    const ep2_state_field& target = task.named_field(array.index);
    const void* values = Converted(task, array, row, row);
    if (array.index < stored) {
      std::copy_n(static_cast<const uint8_t*>(values), RowBytes(target.field),
                  snapshot + target.offset);
      continue;
    }
    // Words that stand for doubles may be aligned only as words are.
    thread_local std::vector<double> aligned;
    aligned.resize(RowItems(target.field));
    for (size_t i = 0; i < aligned.size(); ++i) {
      aligned[i] = ReadAt<double>(values, i);
    }
    const ep2_computed_fields& hooks = task.computed_hooks();
    hooks.write(hooks.context, static_cast<int32_t>(array.index - stored),
                aligned.data(), snapshot);
  }
}

void ReadSnapshot(const Task& task, const double* params,
                  const uint8_t* snapshot, const FieldArrays& arrays,
                  int32_t row) {
  size_t computed_items = 0;
  for (const FieldArray& array : arrays) {
    if (array.index < task.state_fields().size()) {
      const int64_t offset = task.state_fields()[array.index].offset;
      WriteRow(task, snapshot + offset, array, row);
    } else {
      computed_items += ItemsOf(task, array);
    }
  }
  if (computed_items > 0) {
    ReadComputed(task, params, snapshot, arrays, row, computed_items);
  }
}

void MarkUnknown(const Task& task, const FieldArrays& arrays, int32_t row) {
  for (const FieldArray& array : arrays) {
    const bool is_real = IsReal(array.dtype);
    // A real number whose bits are all set is NaN.
    std::fill_n(RowOf(task, array, row),
                ItemsOf(task, array) * ItemBytes(array.dtype),
                is_real ? 0xff : 0);
  }
}

}  // namespace ep2
