#include "envpool2/ffi/handles.h"

#include <cstring>
#include <random>
#include <unordered_map>
#include <utility>

#include "envpool2/core/error.h"
#include "envpool2/core/hot_loop.h"

namespace ep2 {
namespace {

struct Directory {
  std::mutex mutex;
  std::unordered_map<uint64_t, std::weak_ptr<HandleIssuer>> issuers;
};

// Never destroyed: XLA's threads may still call while the process exits.
Directory& TheDirectory() {
  static auto* directory = new Directory;
  return *directory;
}

uint64_t TokenOf(const HandleRow& row) {
  return row.token[0] | uint64_t{row.token[1]} << 32;
}

// Stamps run from 1 to UINT32_MAX, and round again.
uint32_t NextStamp(uint32_t stamp) { return stamp % UINT32_MAX + 1; }
uint32_t PreviousStamp(uint32_t stamp) {
  return stamp == 1 ? UINT32_MAX : stamp - 1;
}

// The usual handle: not strict, and with envs that count up from the first.
EP2_HOT_LOOP bool IsOnePlainRun(const HandleRow* rows, size_t count) {
  using TwoRows = uint32_t __attribute__((vector_size(2 * sizeof(HandleRow))));
  const auto [token, first, stamp] = rows[0];
  TwoRows expected{token[0], token[1], first,     0,
                   token[0], token[1], first + 1, 0};
  TwoRows differences{};
#pragma GCC unroll 4
  for (size_t i = 0; i + 1 < count; i += 2) {
    TwoRows given;
    std::memcpy(&given, &rows[i], sizeof(given));
    differences |= given ^ expected;
    expected += TwoRows{0, 0, 2, 0, 0, 0, 2, 0};
  }
  const HandleRow& last = rows[count - 1];
  bool plain = TokenOf(last) == TokenOf(rows[0]) &&
               last.env == first + count - 1 && last.stamp == 0;
  for (int i = 0; i < 8; ++i) plain &= differences[i] == 0;
  return plain;
}

}  // namespace

std::shared_ptr<HandleIssuer> HandleIssuer::For(std::shared_ptr<Pool> pool) {
  std::random_device entropy;
  Directory& directory = TheDirectory();
  std::lock_guard lock(directory.mutex);
  uint64_t token = 0;
  while (token == 0 || directory.issuers.count(token)) {
    token = uint64_t{entropy()} << 32 | entropy();
  }
  std::weak_ptr<HandleIssuer>& entry = directory.issuers[token];
  std::shared_ptr<HandleIssuer> issuer(
      new HandleIssuer(std::move(pool), token));
  entry = issuer;
  return issuer;
}

std::shared_ptr<HandleIssuer> HandleIssuer::TryFind(const HandleRow& row) {
  Directory& directory = TheDirectory();
  std::lock_guard lock(directory.mutex);
  const auto found = directory.issuers.find(TokenOf(row));
  return found == directory.issuers.end() ? nullptr : found->second.lock();
}

std::shared_ptr<HandleIssuer> HandleIssuer::Find(const HandleRow& row) {
  if (auto issuer = TryFind(row)) {
    ++issuer->calls_;
    return issuer;
  }
  Throw(Fault::kValue,
        "the handle names no pool: its pool is closed or gone, it comes from "
        "another process, or it is not a handle from xla()");
}

HandleIssuer::~HandleIssuer() {
  if (pool_->InForkedChild()) return;  // The mutex may be locked for good.
  Directory& directory = TheDirectory();
  std::lock_guard lock(directory.mutex);
  directory.issuers.erase(token_);
}

bool HandleIssuer::Defer(const Error& error) {
  std::lock_guard lock(mutex_);
  if (deferred_) return false;
  deferred_ = error;
  return has_deferred_ = true;
}

std::optional<Error> HandleIssuer::TakeDeferred() {
  if (!has_deferred_) return std::nullopt;
  std::lock_guard lock(mutex_);
  has_deferred_ = false;
  return std::exchange(deferred_, std::nullopt);
}

void HandleIssuer::ThrowDeferred() {
  const std::optional<Error> error = TakeDeferred();
  if (!error) return;
  const std::string preface =
      "an earlier computation on several devices failed, and its results are "
      "void: ";
  const std::string cause = error->what();
  Throw(error->fault(), cause.rfind(preface, 0) == 0 ? "" : preface, cause);
}

void HandleIssuer::Issue(bool strict, HandleRow* rows) {
  std::lock_guard lock(mutex_);
  const auto num_envs = static_cast<uint32_t>(pool_->num_envs());
  if (strict) stamps_.resize(num_envs, 1);
  for (uint32_t env = 0; env < num_envs; ++env) {
    rows[env] = {
        {static_cast<uint32_t>(token_), static_cast<uint32_t>(token_ >> 32)},
        env,
        strict ? stamps_[env] : 0};
  }
}

HandleIssuer::Decoded HandleIssuer::Decode(const HandleRow* rows,
                                           size_t count) const {
  const auto num_envs = static_cast<uint32_t>(pool_->num_envs());
  Decoded decoded;
  if (IsOnePlainRun(rows, count) && rows[0].env + count <= num_envs) {
    decoded.selection.Append(rows[0].env, count, num_envs);
    return decoded;
  }
  for (size_t i = 0; i < count; ++i) {
    if (TokenOf(rows[i]) != token_ || rows[i].env >= num_envs) {
      Throw(Fault::kValue, "row ", i,
            " of the handle is damaged, or of another pool than row 0");
    }
    decoded.selection.Append(rows[i].env, 1, num_envs);
    decoded.strict |= rows[i].stamp != 0;
  }
  decoded.selection.RefuseRepeats();
  return decoded;
}

void HandleIssuer::Spend(const HandleRow* rows, size_t count, HandleRow* next) {
  std::lock_guard lock(mutex_);
  for (size_t i = 0; i < count; ++i) {
    const HandleRow& row = rows[i];
    if (row.stamp != 0 && (stamps_.empty() || row.stamp != stamps_[row.env])) {
      Throw(Fault::kRuntime, "the handle of env ", row.env,
            " is spent: with strict=True, pass each call the handle that the "
            "call before it returned");
    }
  }
  for (size_t i = 0; i < count; ++i) {
    next[i] = rows[i];
    if (next[i].stamp == 0) continue;
    next[i].stamp = stamps_[next[i].env] = NextStamp(next[i].stamp);
  }
}

void HandleIssuer::Refund(const HandleRow* next, size_t count) {
  std::lock_guard lock(mutex_);
  for (size_t i = 0; i < count; ++i) {
    if (next[i].stamp != 0) stamps_[next[i].env] = PreviousStamp(next[i].stamp);
  }
}

}  // namespace ep2
