#include "envpool2/core/buffers.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <thread>
#include <utility>
#include <vector>

namespace ep2 {
namespace {

TEST(Buffers, AreAlignedAndArraysStartAsZero) {
  for (size_t bytes : {0, 1, 63, 4097}) {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(Block(bytes).data()) % kAlignment,
              0u);
  }
  const Array<double> array(100);
  EXPECT_EQ(std::count(array.data(), array.data() + 100, 0.0), 100);
}

TEST(BlockCache, ReusesOnlyBlocksThatCameBack) {
  BlockCache cache(4);
  Block first = cache.Take(128);
  std::byte* const address = first.data();
  EXPECT_NE(cache.Take(128).data(), address);
  cache.GiveBack(std::move(first));
  EXPECT_EQ(cache.Take(256).bytes(), 256u);
  EXPECT_EQ(cache.Take(128).data(), address);
}

TEST(BlockCache, KeepsTheNewestBlocksUntilItCloses) {
  BlockCache cache(2);
  for (size_t bytes : {1, 10, 100}) cache.GiveBack(Block(bytes));
  EXPECT_EQ(cache.IdleBytes(), 110u);
  cache.Close();
  cache.GiveBack(Block(5));
  EXPECT_EQ(cache.IdleBytes(), 0u);
}

TEST(BlockCache, NeverLendsABlockTwice) {
  BlockCache cache(3);
  std::vector<std::thread> threads;
  for (unsigned i = 0; i < 4 * std::thread::hardware_concurrency(); ++i) {
    threads.emplace_back([&cache, mark = std::byte(i)] {
      for (int round = 0; round < 500; ++round) {
        Block block = cache.Take(64);
        std::fill_n(block.data(), 64, mark);
        std::this_thread::yield();
        EXPECT_EQ(std::count(block.data(), block.data() + 64, mark), 64);
        cache.GiveBack(std::move(block));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace
}  // namespace ep2
