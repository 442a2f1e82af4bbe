// One slot's part of the arrays of a call.
#ifndef ENVPOOL2_ROW_H_
#define ENVPOOL2_ROW_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/field.h"

namespace ep2 {

// The fields of an action, or of an observation and its info.
class RowFormat {
 public:
  RowFormat(std::initializer_list<ep2_fields> groups) {
    for (const ep2_fields& group : groups) {
      for (const ep2_field& field : group) {
        fields_.push_back(&field);
        bytes_.push_back(RowBytes(field));
        dtypes_.push_back(field.dtype);
      }
    }
  }

 private:
  friend class Row;
  std::vector<const ep2_field*> fields_;
  std::vector<size_t> bytes_;
  std::vector<ep2_dtype> dtypes_;
};

// Fields are numbered in the order of their declaration.
class Row {
 public:
  Row(const void* const* arrays, const RowFormat& format, int row)
      : Row(arrays, format.bytes_, row) {
    format_ = &format;
  }

  // With sizes alone, Field cannot check a number's type.
  Row(const void* const* arrays, const std::vector<size_t>& bytes, int row)
      : arrays_(arrays),
        bytes_(bytes.data()),
        count_(bytes.size()),
        row_(row) {}

  // Throws unless there is such a field and it holds values of type T. Bytes,
  // and a struct that is no larger than the field, suit any field.
  template <typename T>
  T* Field(int index) const {
    if (static_cast<size_t>(index) >= count_ ||
        !Holds<std::remove_cv_t<T>>(index)) {
      ThrowMisused(format_, count_, index);
    }
    if (used_) *used_ |= uint64_t{1} << (index & 63);
    return reinterpret_cast<T*>(Start(index));
  }

  // Calls write(row), and leaves zeros in the fields that it never asked for.
  template <typename Write>
  void Fill(Write write) const {
    const bool few = count_ < 64;
    if (!few) Clear();
    uint64_t used = 0;
    Row watched = *this;
    watched.used_ = &used;
    write(watched);
    if (!few || used == (uint64_t{1} << count_) - 1) return;
    for (size_t i = 0; i < count_; ++i) {
      if (!(used >> i & 1)) std::fill_n(Start(i), bytes_[i], 0);
    }
  }

  void Clear() const {
    for (size_t i = 0; i < count_; ++i) std::fill_n(Start(i), bytes_[i], 0);
  }

 private:
  char* Start(size_t index) const {
    auto* array = static_cast<char*>(const_cast<void*>(arrays_[index]));
    return array + row_ * bytes_[index];
  }

  // The dtypes that T reads correctly, as a bit for each. Signs do not matter.
  template <typename T>
  static constexpr uint32_t DtypesOf() {
    uint32_t dtypes = 0;
    for (int i = EP2_BOOL; i <= EP2_FLOAT16; ++i) {
      const auto dtype = static_cast<ep2_dtype>(i);
      const bool is_real = dtype == EP2_FLOAT32 || dtype == EP2_FLOAT64;
      const bool fits =
          dtype == EP2_FLOAT16 || is_real == std::is_floating_point_v<T>;
      dtypes |= uint32_t{ItemBytes(dtype) == sizeof(T) && fits} << i;
    }
    return dtypes;
  }

  template <typename T>
  bool Holds(int index) const {
    if constexpr (std::is_void_v<T> || std::is_same_v<T, char> ||
                  std::is_same_v<T, uint8_t> || std::is_same_v<T, std::byte>) {
      return true;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
      constexpr uint32_t kDtypes = DtypesOf<T>();
      return !format_ || (kDtypes >> format_->dtypes_[index] & 1);
    } else {
      return sizeof(T) <= bytes_[index];
    }
  }

  [[noreturn]] __attribute__((cold, noinline)) static void ThrowMisused(
      const RowFormat* format, size_t count, int index) {
    std::string message = "Row::Field(" + std::to_string(index) + ") ";
    if (static_cast<size_t>(index) >= count) {
      throw std::out_of_range(message + "is out of range: the row has " +
                              std::to_string(count) + " fields");
    }
    message += "is given the wrong type";
    if (format) {
      const ep2_field& field = *format->fields_[index];
      message += ": the field ";
      if (*field.path) message.append("'").append(field.path).append("' ");
      message += "holds " + std::to_string(RowItems(field)) + " of " +
                 DtypeName(field.dtype);
    }
    throw std::invalid_argument(message);
  }

  const void* const* arrays_;
  const size_t* bytes_;
  size_t count_;
  size_t row_;
  const RowFormat* format_ = nullptr;
  uint64_t* used_ = nullptr;  // a bit for each field that Field has given out
};

}  // namespace ep2

#endif  // ENVPOOL2_ROW_H_
