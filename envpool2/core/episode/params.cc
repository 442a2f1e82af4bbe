#include "envpool2/core/episode/params.h"

#include <algorithm>
#include <cstring>

#include "envpool2/core/episode/bounds.h"
#include "envpool2/field.h"

namespace ep2 {

ParamTable::ParamTable(const ep2_spec& spec, int32_t num_envs)
    : spec_(spec), num_envs_(num_envs), in_doubt_(num_envs) {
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
  const auto* next = static_cast<const std::byte*>(values);
  for (const ep2_field& field : spec_.params) {
    CheckBounds(env, "parameter", field, next);
    next += RowBytes(field);
  }
}

bool ParamTable::Store(int32_t env, const void* values) {
  if (width_ == 0 || !std::memcmp(values, Row(env), row_bytes()))
    return IsInDoubt(env);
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
