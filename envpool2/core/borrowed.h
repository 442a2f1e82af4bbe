// Spares each call the allocations of an object that it would make anew.
#ifndef ENVPOOL2_CORE_BORROWED_H_
#define ENVPOOL2_CORE_BORROWED_H_

#include <memory>
#include <utility>

namespace ep2 {

// This thread's T, as its last borrower left it. A call that a signal handler
// makes inside another call gets a new one. Each `User` has a T of its own.
template <typename T, typename User = void>
class Borrowed {
 public:
  Borrowed() : shelf_(Shelf()), value_(std::move(shelf_)) {
    if (!value_) value_ = std::make_unique<T>();
  }
  ~Borrowed() { shelf_ = std::move(value_); }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  T& operator*() { return *value_; }
  T* operator->() { return value_.get(); }

 private:
  static std::unique_ptr<T>& Shelf() {
    thread_local std::unique_ptr<T> shelf;
    return shelf;
  }

  std::unique_ptr<T>& shelf_;
  std::unique_ptr<T> value_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_BORROWED_H_
