// Writes and reads bytes value by value, with no padding between them. They
// serve where an Archive cannot: a part whose layout varies, and an upgrade.
#ifndef ENVPOOL2_BYTES_H_
#define ENVPOOL2_BYTES_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace ep2 {

// For what a loaded snapshot must satisfy.
inline void RequireValid(bool holds, const char* what) {
  if (holds) return;
  throw std::invalid_argument(std::string("the state has an invalid ") + what);
}

// The bytes that are not written are zero.
class ByteWriter {
 public:
  ByteWriter(uint8_t* bytes, size_t size) : next_(bytes), left_(size) {
    std::memset(bytes, 0, size);
  }

  template <typename T>
  void Put(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    PutBytes(&value, sizeof(T));
  }

  void PutBytes(const void* from, size_t count) {
    if (count > left_) {
      throw std::length_error("the state does not fit its row");
    }
    std::memcpy(next_, from, count);
    next_ += count;
    left_ -= count;
  }

  size_t left() const { return left_; }

 private:
  uint8_t* next_;
  size_t left_;
};

class ByteReader {
 public:
  ByteReader(const uint8_t* bytes, size_t size) : next_(bytes), left_(size) {}

  // Every bit pattern must be a valid T.
  template <typename T>
  T Take() {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    T value;
    std::memcpy(&value, TakeBytes(sizeof(T)), sizeof(T));
    return value;
  }

  const uint8_t* TakeBytes(size_t count) {
    RequireValid(count <= left_, "length");
    next_ += count;
    left_ -= count;
    return next_ - count;
  }

  template <typename T>
  T TakeBelow(size_t limit, const char* what) {
    static_assert(std::is_unsigned_v<T>);
    const T value = Take<T>();
    RequireValid(value < limit, what);
    return value;
  }

  bool TakeFlag() { return TakeBelow<uint8_t>(2, "flag"); }

  size_t left() const { return left_; }

 private:
  const uint8_t* next_;
  size_t left_;
};

}  // namespace ep2

#endif  // ENVPOOL2_BYTES_H_
