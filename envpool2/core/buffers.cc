#include "envpool2/core/buffers.h"

#include <utility>

namespace ep2 {

Block BlockCache::Take(size_t bytes) {
  std::lock_guard lock(mutex_);
  // The last to come back is the likeliest to be in the CPU's cache.
  for (size_t i = idle_.size(); i-- > 0;) {
    if (idle_[i].bytes() == bytes) {
      Block block = std::move(idle_[i]);
      idle_.erase(idle_.begin() + i);
      return block;
    }
  }
  return Block(bytes);
}

void BlockCache::GiveBack(Block block) noexcept {
  std::lock_guard lock(mutex_);
  if (max_blocks_ == 0) return;
  if (idle_.size() == max_blocks_) idle_.erase(idle_.begin());
  idle_.push_back(std::move(block));
}

void BlockCache::Close() {
  std::lock_guard lock(mutex_);
  max_blocks_ = 0;
  idle_.clear();
}

size_t BlockCache::IdleBytes() {
  std::lock_guard lock(mutex_);
  size_t bytes = 0;
  for (const Block& block : idle_) bytes += block.bytes();
  return bytes;
}

}  // namespace ep2
