// One declaration of a snapshot, which gives its size, saves it, loads it and
// names its fields:
//
//   void Snapshot(ep2::Archive& archive) {
//     archive.Field("generator", generator_);
//     archive.Bounded("position", position_, 0, length_, archive.kReadable);
//   }
//
// Values lie back to back, in the order of the calls. The calls and their sizes
// may depend on the task's options, but not on its state: the layout is taken
// once, from an env that was never reset. Loaded bytes may hold anything.
#ifndef ENVPOOL2_ARCHIVE_H_
#define ENVPOOL2_ARCHIVE_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "envpool2/bytes.h"
#include "envpool2/detect.h"
#include "envpool2/extension.h"
#include "envpool2/field.h"

namespace ep2 {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

class Archive {
 public:
  // Who sees a field: the family's own Python code, or also the user's
  // get_fields, or also set_fields.
  enum Access {
    kHidden = EP2_STATE_HIDDEN,
    kReadable = EP2_STATE_READABLE,
    kWritable = EP2_STATE_WRITABLE,
  };

  struct Layout {
    struct Entry {
      std::string path;
      ep2_dtype dtype;
      std::vector<int64_t> shape;
      double low, high;
      size_t offset;
      Access access;
    };
    std::vector<Entry> entries;
    std::string prefix;  // of the group that is being declared
  };

  template <typename T>
  using SnapshotOf =
      decltype(std::declval<T&>().Snapshot(std::declval<Archive&>()));

  // Moves no value, and lists the named ones.
  static Archive Describing(Layout& layout) {
    return {nullptr, nullptr, SIZE_MAX, &layout};
  }

  // Each runs object.Snapshot on exactly `size` bytes, or throws.
  template <typename T>
  static void Save(T& object, uint8_t* to, size_t size) {
    Archive(to, nullptr, size, nullptr).Cover(object);
  }
  template <typename T>
  static void Load(T& object, const uint8_t* from, size_t size) {
    Archive(nullptr, from, size, nullptr).Cover(object);
  }

  bool saving() const { return to_ != nullptr; }
  bool loading() const { return from_ != nullptr; }
  size_t size() const { return size_; }

  // A number, a bool, an array or vector of numbers whose size never changes,
  // or an object with a member Snapshot. A null name keeps it out of the
  // layout.
  template <typename T>
  void Field(const char* name, T& value, Access access = kHidden) {
    if constexpr (internal::kHas<SnapshotOf, T>) {
      Group(name, [&] { value.Snapshot(*this); });
    } else if constexpr (std::is_same_v<T, bool>) {
      Describe<bool>(name, {}, access);
      uint8_t byte = value;
      Bounded(byte, 0, 1);
      if (loading()) value = byte;
    } else if constexpr (std::is_arithmetic_v<T>) {
      Array(name, &value, {}, access);
    } else if constexpr (std::rank_v<T> == 2) {
      Array(name, reinterpret_cast<std::remove_all_extents_t<T>*>(&value),
            {std::extent_v<T, 0>, std::extent_v<T, 1>}, access);
    } else {
      Array(name, std::data(value), {static_cast<int64_t>(std::size(value))},
            access);
    }
  }

  // Fields that nothing needs by name.
  template <typename... T>
  void operator()(T&... values) {
    (Field(nullptr, values), ...);
  }

  // Contiguous numbers of this shape.
  template <typename T>
  void Array(const char* name, T* values, std::initializer_list<int64_t> shape,
             Access access = kHidden) {
    static_assert(std::is_arithmetic_v<T> && !std::is_same_v<T, bool>,
                  "not every byte is a bool or an enum: use Field or Bounded");
    Describe<T>(name, shape, access);
    size_t bytes = sizeof(T);
    for (const int64_t extent : shape) bytes *= extent;
    Move(values, bytes);
  }

  // An integer or enum from low to high, such as an index. It is stored as
  // `Stored`, if that is given. A loaded value out of range changes nothing.
  template <typename Stored = void, typename T>
  void Bounded(const char* name, T& value, int64_t low, int64_t high,
               Access access = kHidden) {
    using Number = std::conditional_t<std::is_void_v<Stored>, T, Stored>;
    if constexpr (std::is_enum_v<Number>) {
      Bounded<std::underlying_type_t<Number>>(name, value, low, high, access);
    } else {
      static_assert(std::is_integral_v<Number> &&
                    !std::is_same_v<Number, bool>);
      Describe<Number>(name, {}, access, low, high);
      using Limits = std::numeric_limits<Number>;
      if (layout_ && sizeof(Number) < sizeof(T) &&
          (low < static_cast<int64_t>(Limits::min()) ||
           high > static_cast<int64_t>(Limits::max()))) {
        throw std::logic_error(
            "the bounds of a snapshot's number exceed the type that it is "
            "stored as");
      }
      auto stored = static_cast<Number>(value);
      Move(&stored, sizeof(stored));
      if (!loading()) return;
      const auto wide = static_cast<int64_t>(stored);
      RequireValid(low <= wide && wide <= high, name ? name : "number");
      value = static_cast<T>(stored);
    }
  }

  template <typename Stored = void, typename T>
  void Bounded(T& value, int64_t low, int64_t high) {
    Bounded<Stored>(nullptr, value, low, high);
  }

  // The fields that `declare()` declares get the paths "name/...".
  template <typename Declare>
  void Group(const char* name, Declare declare) {
    if (!layout_) return declare();
    Layout* const layout = layout_;
    const std::string outer = layout->prefix;
    if (name) {
      layout->prefix.append(name).append("/");
    } else {
      layout_ = nullptr;
    }
    declare();
    layout_ = layout;
    layout->prefix = outer;
  }

  // Gives the field that was just declared the bounds that set_fields checks.
  // Loading does not check them: that is for Require.
  void Limit(double low, double high) {
    if (!layout_ || layout_->entries.empty()) return;
    layout_->entries.back().low = low;
    layout_->entries.back().high = high;
  }

  // A group for each `declare(i)`, with the paths "name/#i/...".
  template <typename Declare>
  void Each(const char* name, int count, Declare declare) {
    Group(name, [&] {
      for (int i = 0; i < count; ++i) {
        const std::string index = layout_ ? "#" + std::to_string(i) : "";
        Group(index.c_str(), [&] { declare(i); });
      }
    });
  }

  // Room of a fixed size for a part whose layout varies, such as a list of
  // contacts. Calls save(ByteWriter&) or load(ByteReader&).
  template <typename SavePart, typename LoadPart>
  void Variable(size_t bytes, SavePart save, LoadPart load) {
    const size_t offset = Claim(bytes);
    if (saving()) {
      ByteWriter out(to_ + offset, bytes);
      save(out);
    } else if (loading()) {
      ByteReader in(from_ + offset, bytes);
      load(in);
    }
  }

  // For what a loaded snapshot must satisfy: "the state has an invalid <what>".
  void Require(bool holds, const char* what) const {
    if (loading()) RequireValid(holds, what);
  }

 private:
  static constexpr double kUnbounded = std::numeric_limits<double>::infinity();

  Archive(uint8_t* to, const uint8_t* from, size_t capacity, Layout* layout)
      : to_(to), from_(from), capacity_(capacity), layout_(layout) {}

  template <typename T>
  void Cover(T& object) {
    object.Snapshot(*this);
    if (size_ != capacity_) ThrowOtherSize();
  }

  [[noreturn]] __attribute__((cold, noinline)) static void ThrowOtherSize() {
    throw std::length_error(
        "Snapshot must declare the same sizes in every state");
  }

  size_t Claim(size_t bytes) {
    if (bytes > capacity_ - size_) ThrowOtherSize();
    return std::exchange(size_, size_ + bytes);
  }

  void Move(void* value, size_t bytes) {
    const size_t offset = Claim(bytes);
    if (bytes == 0) return;
    if (to_) std::memcpy(to_ + offset, value, bytes);
    if (from_) std::memcpy(value, from_ + offset, bytes);
  }

  template <typename T>
  void Describe(const char* name, std::initializer_list<int64_t> shape,
                Access access, double low = -kUnbounded,
                double high = kUnbounded) {
    if (layout_ && name) {
      List(*layout_, name, DtypeFor<T>(), shape, low, high, size_, access);
    }
  }

  __attribute__((cold, noinline)) static void List(
      Layout& layout, const char* name, ep2_dtype dtype,
      std::initializer_list<int64_t> shape, double low, double high,
      size_t offset, Access access) {
    layout.entries.push_back(
        {layout.prefix + name, dtype, shape, low, high, offset, access});
  }

  uint8_t* const to_;
  const uint8_t* const from_;
  const size_t capacity_;
  Layout* layout_;  // null unless names are wanted
  size_t size_ = 0;
};

}  // namespace ep2

#endif  // ENVPOOL2_ARCHIVE_H_
