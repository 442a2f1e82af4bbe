// Spares each call the allocations of an object that it would make anew.
#ifndef ENVPOOL2_FFI_BORROWED_H_
#define ENVPOOL2_FFI_BORROWED_H_

#include <utility>

namespace ep2 {

// This thread's T, as its last borrower left it. A call that a signal handler
// makes inside another call gets an empty one.
template <typename T>
class Borrowed {
 public:
  Borrowed() : shelf_(Shelf()), value_(std::move(shelf_)) {}
  ~Borrowed() { shelf_ = std::move(value_); }
  Borrowed(const Borrowed&) = delete;
  Borrowed& operator=(const Borrowed&) = delete;

  T& operator*() { return value_; }
  T* operator->() { return &value_; }

 private:
  static T& Shelf() {
    thread_local T shelf;
    return shelf;
  }

  T& shelf_;
  T value_;
};

}  // namespace ep2

#endif  // ENVPOOL2_FFI_BORROWED_H_
