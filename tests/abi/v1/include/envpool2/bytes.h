// Writes and reads a snapshot value by value, with no padding between them.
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
    if (sizeof(T) > left_) {
      throw std::length_error("the state does not fit its row");
    }
    std::memcpy(next_, &value, sizeof(T));
    next_ += sizeof(T);
    left_ -= sizeof(T);
  }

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
    RequireValid(sizeof(T) <= left_, "length");
    T value;
    std::memcpy(&value, next_, sizeof(T));
    next_ += sizeof(T);
    left_ -= sizeof(T);
    return value;
  }

  template <typename T>
  T TakeBelow(size_t limit, const char* what) {
    static_assert(std::is_unsigned_v<T>);
    const T value = Take<T>();
    RequireValid(value < limit, what);
    return value;
  }

  bool TakeFlag() { return TakeBelow<uint8_t>(2, "flag"); }

 private:
  const uint8_t* next_;
  size_t left_;
};

}  // namespace ep2

#endif  // ENVPOOL2_BYTES_H_
