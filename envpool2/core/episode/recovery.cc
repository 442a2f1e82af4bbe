#include "envpool2/core/episode/recovery.h"

#include <algorithm>
#include <utility>

#include "envpool2/field.h"

namespace ep2 {

LastGoodObservations::LastGoodObservations(ep2_fields observation,
                                           int32_t num_envs) {
  for (const ep2_field& field : observation) {
    row_bytes_.push_back(RowBytes(field));
    columns_.emplace_back(RowBytes(field) * num_envs);
  }
}

void LastGoodObservations::KeepAll(const TileRows& rows, void* const* fields) {
  if (rows.envs) {
    for (int32_t row = 0; row < rows.count; ++row) Keep(rows, row, fields);
    return;
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    std::copy_n(static_cast<std::byte*>(fields[i]), rows.count * row_bytes_[i],
                columns_[i].data() + rows.first_env * row_bytes_[i]);
  }
}

void LastGoodObservations::Keep(const TileRows& rows, int32_t row,
                                void* const* fields) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const size_t bytes = row_bytes_[i];
    std::copy_n(static_cast<std::byte*>(fields[i]) + row * bytes, bytes,
                columns_[i].data() + rows.Env(row) * bytes);
  }
}

void LastGoodObservations::Show(const TileRows& rows, int32_t row,
                                void* const* fields) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    const size_t bytes = row_bytes_[i];
    std::copy_n(columns_[i].data() + rows.Env(row) * bytes, bytes,
                static_cast<std::byte*>(fields[i]) + row * bytes);
  }
}

void LastGoodObservations::Forget(int32_t env) {
  for (size_t i = 0; i < columns_.size(); ++i) {
    std::fill_n(columns_[i].data() + env * row_bytes_[i], row_bytes_[i],
                std::byte{});
  }
}

void InvalidActions::Add(int32_t env, std::string cause) {
  std::lock_guard lock(mutex_);
  causes_[env] = std::move(cause);
  count_.store(causes_.size(), std::memory_order_relaxed);
}

std::optional<std::string> InvalidActions::Take(int32_t env) {
  std::lock_guard lock(mutex_);
  auto entry = causes_.extract(env);
  if (!entry) return std::nullopt;
  count_.store(causes_.size(), std::memory_order_relaxed);
  return std::move(entry.mapped());
}

}  // namespace ep2
