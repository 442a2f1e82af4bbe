// Aligned memory, and a cache of it for results that callers let go of.
#ifndef ENVPOOL2_CORE_BUFFERS_H_
#define ENVPOOL2_CORE_BUFFERS_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

namespace ep2 {

// A cache line, and what XLA needs to use memory without copying it.
inline constexpr size_t kAlignment = 64;

template <typename T>
constexpr T RoundUp(T value, T multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

constexpr size_t Aligned(size_t bytes) { return RoundUp(bytes, kAlignment); }

// Uninitialised memory, so pages that are never written cost nothing.
class Block {
 public:
  explicit Block(size_t bytes)
      : data_(static_cast<std::byte*>(
            ::operator new(bytes, std::align_val_t{kAlignment}))),
        bytes_(bytes) {}

  std::byte* data() const { return data_.get(); }
  size_t bytes() const { return bytes_; }

 private:
  struct Free {
    void operator()(std::byte* data) const {
      ::operator delete(data, std::align_val_t{kAlignment});
    }
  };
  std::unique_ptr<std::byte, Free> data_;
  size_t bytes_;
};

// A fixed number of values that start as zero, aligned so that threads on
// different tiles share no cache line.
template <typename T>
class Array {
 public:
  explicit Array(size_t count) : block_(count * sizeof(T)) {
    std::uninitialized_value_construct_n(data(), count);
  }
  T* data() const { return reinterpret_cast<T*>(block_.data()); }
  T& operator[](size_t index) const { return data()[index]; }

 private:
  Block block_;
};

// Spares each step the page faults of fresh memory.
class BlockCache {
 public:
  explicit BlockCache(size_t max_blocks) : max_blocks_(max_blocks) {
    idle_.reserve(max_blocks);
  }

  Block Take(size_t bytes);
  // The block that has been idle longest makes room.
  void GiveBack(Block block) noexcept;
  // Frees the idle blocks, and from now on those that come back.
  void Close();
  size_t IdleBytes();

 private:
  std::mutex mutex_;
  std::vector<Block> idle_;
  size_t max_blocks_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_BUFFERS_H_
