#include "envpool2/core/episode/recovery.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "envpool2/core/hot_loop.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

// What stays in the first-level cache beside the rest of a tile.
constexpr size_t kSmallBytes = 8192;

// For a few kilobytes the C library's copy uses an instruction that is slow to
// start, and the copy is most of what truncating costs a cheap env.
EP2_HOT_LOOP void CopySmall(const std::byte* __restrict from, size_t bytes,
                            std::byte* __restrict to) {
  using Vector = char __attribute__((vector_size(32), aligned(1), may_alias));
  constexpr size_t kStep = 4 * sizeof(Vector);
  size_t done = 0;
  for (; done + kStep <= bytes; done += kStep) {
    const auto* source = reinterpret_cast<const Vector*>(from + done);
    auto* target = reinterpret_cast<Vector*>(to + done);
    const Vector a = source[0], b = source[1], c = source[2], d = source[3];
    target[0] = a, target[1] = b, target[2] = c, target[3] = d;
  }
  if (done < bytes) std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace

LastGoodObservations::LastGoodObservations(ep2_fields observation,
                                           int32_t num_envs) {
  for (const ep2_field& field : observation) {
    row_bytes_.push_back(RowBytes(field));
    columns_.emplace_back(RowBytes(field) * num_envs);
  }
}

void LastGoodObservations::Prefetch(const TileRows& rows) const {
  for (size_t i = 0; i < columns_.size() && !rows.envs; ++i) {
    const size_t bytes = rows.count * row_bytes_[i];
    if (bytes > kSmallBytes) continue;
    const std::byte* first =
        columns_[i].data() + rows.first_env * row_bytes_[i];
    for (size_t at = 0; at < bytes; at += kAlignment)
      __builtin_prefetch(first + at, /*rw=*/1);
  }
}

void LastGoodObservations::KeepAll(const TileRows& rows, void* const* fields) {
  if (rows.envs) {
    for (int32_t row = 0; row < rows.count; ++row) Keep(rows, row, fields);
    return;
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    const size_t bytes = rows.count * row_bytes_[i];
    const auto* from = static_cast<const std::byte*>(fields[i]);
    std::byte* to = columns_[i].data() + rows.first_env * row_bytes_[i];
    if (bytes <= kSmallBytes) {
      CopySmall(from, bytes, to);
    } else {
      std::memcpy(to, from, bytes);
    }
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

size_t LastGoodObservations::BytesPerEnv() const {
  return std::accumulate(row_bytes_.begin(), row_bytes_.end(), size_t{0});
}

void LastGoodObservations::Export(int32_t env, uint8_t* to) const {
  for (size_t i = 0; i < columns_.size(); to += row_bytes_[i++]) {
    std::memcpy(to, columns_[i].data() + env * row_bytes_[i], row_bytes_[i]);
  }
}

void LastGoodObservations::Import(int32_t env, const uint8_t* from) {
  for (size_t i = 0; i < columns_.size(); from += row_bytes_[i++]) {
    std::memcpy(columns_[i].data() + env * row_bytes_[i], from, row_bytes_[i]);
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
