// Turns handle rows into envs. A row holds a random token for its pool, never
// an address, so any row can be checked safely.
#ifndef ENVPOOL2_FFI_HANDLES_H_
#define ENVPOOL2_FFI_HANDLES_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "envpool2/core/error.h"
#include "envpool2/core/pool.h"
#include "envpool2/core/selection.h"

namespace ep2 {

struct HandleRow {
  uint32_t token[2];
  uint32_t env;
  uint32_t stamp;  // 0, or in a strict handle the number of the env's next use
};
inline constexpr size_t kHandleWords = sizeof(HandleRow) / sizeof(uint32_t);

// Makes one pool findable by its handles, for as long as this object lives.
class HandleIssuer {
 public:
  static std::shared_ptr<HandleIssuer> For(std::shared_ptr<Pool> pool);
  // Throws if the row names no pool of this process.
  static std::shared_ptr<HandleIssuer> Find(const HandleRow& row);
  // Gives null instead.
  static std::shared_ptr<HandleIssuer> TryFind(const HandleRow& row);
  ~HandleIssuer();

  Pool& pool() const { return *pool_; }

  // How many calls have found this pool.
  uint64_t calls() const { return calls_.load(); }

  // Keeps the error of a computation that could not fail, for the pool's next
  // call to throw. Returns false if there already is one.
  bool Defer(const Error& error);
  std::optional<Error> TakeDeferred();
  void ThrowDeferred();

  // From now on, calls wait only some seconds for a Python env.
  void BeginClosing() { closing_ = true; }
  bool closing() const { return closing_; }

  // Writes a row for each env.
  void Issue(bool strict, HandleRow* rows);

  struct Decoded {
    Selection selection;
    bool strict = false;
  };
  // Throws unless the rows name distinct envs of this pool.
  Decoded Decode(const HandleRow* rows, size_t count) const;

  // Throws if a strict row was used before. `next` may be `rows` itself.
  void Spend(const HandleRow* rows, size_t count, HandleRow* next);
  // Undoes Spend, for a call that failed and so gave no next handle.
  void Refund(const HandleRow* next, size_t count);

 private:
  HandleIssuer(std::shared_ptr<Pool> pool, uint64_t token)
      : pool_(std::move(pool)), token_(token) {}

  const std::shared_ptr<Pool> pool_;
  const uint64_t token_;
  std::atomic<uint64_t> calls_{0};
  std::atomic<bool> closing_{false}, has_deferred_{false};
  std::mutex mutex_;
  std::optional<Error> deferred_;
  std::vector<uint32_t> stamps_;  // empty until a strict handle is issued
};

}  // namespace ep2

#endif  // ENVPOOL2_FFI_HANDLES_H_
