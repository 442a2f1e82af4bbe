#include "envpool2/core/episode/params.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <sstream>
#include <string>

#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

template <typename T>
T ReadAt(const void* array, size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + index * sizeof(T),
              sizeof(T));
  return value;
}

std::string DescribeRange(double low, double high) {
  std::ostringstream text;
  text << "a finite number";
  if (low == std::numeric_limits<double>::min()) {
    text << " above 0";
  } else if (std::isfinite(low)) {
    text << " of at least " << low;
  }
  if (std::isfinite(high)) text << " up to " << high;
  return text.str();
}

}  // namespace

ParamTable::ParamTable(const ep2_spec& spec, int32_t num_envs)
    : spec_(spec), num_envs_(num_envs) {
  for (const ep2_field& field : spec.params) width_ += RowItems(field);
}

const double* ParamTable::Row(int32_t env) const {
  const double* rows = rows_.load(std::memory_order_acquire);
  return rows ? rows + env * width_ : spec_.param_defaults;
}

void ParamTable::Merge(int32_t env, const ParamArray* arrays, int32_t row,
                       double* merged) const {
  std::copy_n(Row(env), width_, merged);
  for (const ep2_field& field : spec_.params) {
    const ParamArray& array = *arrays++;
    const size_t items = RowItems(field);
    for (size_t i = 0; array.data && i < items; ++i) {
      merged[i] = array.narrow ? ReadAt<float>(array.data, row * items + i)
                               : ReadAt<double>(array.data, row * items + i);
    }
    merged += items;
  }
}

void ParamTable::Check(int32_t env, const void* values) const {
  if (width_ == 0 || !std::memcmp(values, Row(env), row_bytes())) return;
  size_t at = 0;
  for (const ep2_field& field : spec_.params) {
    const size_t items = RowItems(field);
    for (size_t i = 0; i < items; ++i) {
      const double value = ReadAt<double>(values, at++);
      const size_t bound = field.num_bounds == 1 ? 0 : i;
      const double low = field.low[bound], high = field.high[bound];
      if (std::isfinite(value) && value >= low && value <= high) continue;
      Throw(Fault::kValue, "env ", env, ": parameter ", field.path,
            items > 1 ? " element " + std::to_string(i) : "", " is ", value,
            ", expected ", DescribeRange(low, high));
    }
  }
}

bool ParamTable::Store(int32_t env, const void* values) {
  if (width_ == 0 || !std::memcmp(values, Row(env), row_bytes())) return false;
  if (!rows_.load(std::memory_order_acquire)) {
    std::lock_guard lock(mutex_);
    if (storage_.empty()) {
      storage_.resize(num_envs_ * width_);
      for (int32_t i = 0; i < num_envs_; ++i) {
        std::copy_n(spec_.param_defaults, width_, &storage_[i * width_]);
      }
      rows_.store(storage_.data(), std::memory_order_release);
    }
  }
  std::memcpy(rows_.load() + env * width_, values, row_bytes());
  return true;
}

}  // namespace ep2
