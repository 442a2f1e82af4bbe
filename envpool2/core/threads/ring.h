// A queue that never allocates after it is made, and so never throws.
#ifndef ENVPOOL2_CORE_THREADS_RING_H_
#define ENVPOOL2_CORE_THREADS_RING_H_

#include <cstddef>

#include "envpool2/core/buffers.h"

namespace ep2 {

// `T` is trivial. The caller sees to it that there is room.
template <typename T>
class Ring {
 public:
  explicit Ring(size_t capacity)
      : block_(capacity * sizeof(T)), capacity_(capacity) {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t index) const {
    return reinterpret_cast<T*>(block_.data())[Wrapped(first_ + index)];
  }
  T& front() const { return (*this)[0]; }
  T& back() const { return (*this)[size_ - 1]; }

  void push_back(const T& value) { (*this)[size_++] = value; }
  // An empty ring starts over, so a short queue touches little memory.
  void pop_front() { first_ = --size_ == 0 ? 0 : Wrapped(first_ + 1); }

 private:
  size_t Wrapped(size_t place) const {
    return place < capacity_ ? place : place - capacity_;
  }

  Block block_;
  size_t capacity_, first_ = 0, size_ = 0;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_THREADS_RING_H_
