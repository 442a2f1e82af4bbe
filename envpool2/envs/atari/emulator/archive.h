// One list of fields serves to measure, save and load a snapshot.
#ifndef ENVPOOL2_ENVS_ATARI_EMULATOR_ARCHIVE_H_
#define ENVPOOL2_ENVS_ATARI_EMULATOR_ARCHIVE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace ep2::atari {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

class Archive {
 public:
  static Archive Measuring() { return {nullptr, nullptr}; }
  static Archive Saving(uint8_t* to) { return {to, nullptr}; }
  static Archive Loading(const uint8_t* from) { return {nullptr, from}; }

  bool loading() const { return from_ != nullptr; }
  size_t size() const { return size_; }

  void Bytes(void* data, size_t count) {
    if (to_) std::memcpy(to_ + size_, data, count);
    if (from_) std::memcpy(data, from_ + size_, count);
    size_ += count;
  }

  // Numbers, and arrays of them, for which any value is safe.
  template <typename... T>
  void operator()(T&... fields) {
    (Field(fields), ...);
  }

  // A number that serves as an index or a shift.
  template <typename T>
  void Bounded(T& field, int64_t low, int64_t high) {
    T value = field;
    Field(value);
    Require(low <= value && value <= high);
    field = value;
  }

  static void Require(bool holds) {
    if (!holds) throw std::invalid_argument("the Atari state is not valid");
  }

 private:
  Archive(uint8_t* to, const uint8_t* from) : to_(to), from_(from) {}

  void Field(bool& field) {
    uint8_t byte = field;
    Bounded(byte, 0, 1);
    field = byte;
  }

  template <typename T>
  void Field(T& field) {
    using Item = std::remove_all_extents_t<T>;
    static_assert(std::is_arithmetic_v<Item> && !std::is_same_v<Item, bool>);
    Bytes(&field, sizeof(field));
  }

  uint8_t* to_;
  const uint8_t* from_;
  size_t size_ = 0;
};

}  // namespace ep2::atari

#endif  // ENVPOOL2_ENVS_ATARI_EMULATOR_ARCHIVE_H_
