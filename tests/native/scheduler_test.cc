#include "envpool2/core/threads/scheduler.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace ep2 {
namespace {

const int kManyThreads = 4 * std::thread::hardware_concurrency() + 1;

bool NoBackground() { return false; }

// The counts are not atomic: a piece done twice, or an early join, is a race.
struct Counting : Work {
  explicit Counting(
      int pieces, std::function<void(int)> also = [](int) {})
      : counts(pieces), also(std::move(also)) {}
  void Do(int32_t piece) noexcept override {
    also(piece);
    ++counts[piece];
  }
  std::vector<int> counts;
  std::function<void(int)> also;
};

TEST(Scheduler, DoesEachPieceOnce) {
  for (int threads : {1, 2, kManyThreads}) {
    Scheduler scheduler(threads, {}, NoBackground);
    for (int round = 0; round < 400; ++round) {
      Counting work(round % 67);
      ASSERT_TRUE(scheduler.Run(work, round % 67, round % 5 != 0, nullptr));
      ASSERT_EQ(work.counts, std::vector<int>(round % 67, 1));
    }
  }
}

TEST(Scheduler, WakesSleepingWorkersAndUsesThemAll) {
  Scheduler scheduler(kManyThreads, {}, NoBackground);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::atomic<int> arrived{0};
  Counting work(kManyThreads, [&](int) {
    for (++arrived; arrived < kManyThreads;) std::this_thread::yield();
  });
  EXPECT_TRUE(scheduler.Run(work, kManyThreads, true, nullptr));
  EXPECT_EQ(work.counts, std::vector<int>(kManyThreads, 1));
}

TEST(Scheduler, StealsThePiecesBehindASlowOne) {
  Scheduler scheduler(2, {}, NoBackground);
  std::atomic<int> done{0};
  Counting work(40, [&](int piece) {
    while (piece == 0 && done < 39) std::this_thread::yield();
    ++done;
  });
  EXPECT_TRUE(scheduler.Run(work, 40, true, nullptr));
  EXPECT_EQ(done, 40);
}

TEST(Scheduler, ServesMoreCallersThanItHasJobs) {
  Scheduler scheduler(kManyThreads, {}, NoBackground);
  std::vector<std::thread> callers(24);
  for (std::thread& caller : callers) {
    caller = std::thread([&scheduler] {
      for (int round = 0; round < 40; ++round) {
        Counting work(9, [](int) { std::this_thread::yield(); });
        scheduler.Run(work, 9, true, nullptr);
        EXPECT_EQ(work.counts, std::vector<int>(9, 1));
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
}

TEST(Scheduler, AnInterruptSkipsThePiecesThatHaveNotBegun) {
  for (int threads : {1, 3}) {
    Scheduler scheduler(threads, {}, NoBackground);
    Counting work(10'000, [](int) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    });
    EXPECT_FALSE(scheduler.Run(work, 10'000, true, [] { return true; }));
    EXPECT_GT(std::count(work.counts.begin(), work.counts.end(), 0), 0);
    Counting next(5);
    EXPECT_TRUE(scheduler.Run(next, 5, true, nullptr));
    EXPECT_EQ(next.counts, std::vector<int>(5, 1));
  }
}

TEST(Scheduler, AnInterruptReachesThePieceThatAWorkerIsIn) {
  Scheduler scheduler(2, {}, NoBackground);
  const std::thread::id caller = std::this_thread::get_id();
  static std::atomic<bool> worker_has_begun;
  for (const bool interrupts : {true, false}) {
    worker_has_begun = false;
    Counting work(2, [&](int) {
      if (std::this_thread::get_id() == caller) {
        while (!worker_has_begun) std::this_thread::yield();
        return;
      }
      worker_has_begun = true;
      while (InterruptWatch::PollCurrent() != interrupts)
        std::this_thread::yield();
    });
    const InterruptCheck check = [] { return worker_has_begun.load(); };
    EXPECT_NE(scheduler.Run(work, 2, true, interrupts ? check : nullptr),
              interrupts);
  }
}

TEST(Scheduler, LosesNoWakeUpForBackgroundWork) {
  for (int threads : {1, kManyThreads}) {
    std::atomic<bool> queued{false};
    std::atomic<int> done{0};
    Scheduler scheduler(threads, {},
                        [&] { return queued.exchange(false) && ++done; });
    scheduler.StartAsyncWorker();
    for (int round = 1; round <= 300; ++round) {
      std::this_thread::sleep_for(std::chrono::microseconds(round));
      queued = true;
      scheduler.Wake(1);
      while (done < round) std::this_thread::yield();
    }
    EXPECT_EQ(done, 300);
  }
}

}  // namespace
}  // namespace ep2
