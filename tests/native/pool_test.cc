// Whole pools under many threads, for the sanitizers to watch.
#include <gtest/gtest.h>

#include <thread>

#include "envpool2/core/error.h"
#include "tests/native/pools.h"

namespace ep2 {
namespace {

const int kManyThreads = 4 * std::thread::hardware_concurrency() + 1;
constexpr int kSteps = 30;

struct Kind {
  const char* folder;
  const char* id;
  int32_t num_envs;
};

class PoolTest : public testing::TestWithParam<Kind> {
 protected:
  std::unique_ptr<Pool> Started(int32_t batch_size, int threads) const {
    auto pool = NewPool(TaskIn(GetParam().folder, GetParam().id), num_envs_,
                        batch_size, threads);
    pool->Reset(pool->all(), {}, Outputs(*pool, num_envs_), nullptr);
    return pool;
  }

  static void StepOften(Pool& pool, const Selection& selection) {
    const ZeroActions batch(pool, selection);
    const Outputs outputs(pool, selection.rows());
    for (int i = 0; i < kSteps; ++i)
      pool.Step(batch, nullptr, outputs, nullptr);
  }

  std::vector<uint8_t> StatesOnOneThread() const {
    const auto pool = Started(num_envs_, 1);
    StepOften(*pool, pool->all());
    return StatesOf(*pool);
  }

  const int32_t num_envs_ = GetParam().num_envs;
};

TEST_P(PoolTest, ManyThreadsGiveTheSameBits) {
  const auto pool = Started(num_envs_, kManyThreads);
  StepOften(*pool, pool->all());
  EXPECT_EQ(StatesOf(*pool), StatesOnOneThread());
}

TEST_P(PoolTest, CallersOnTheirOwnEnvsDoNotMeet) {
  const auto pool = Started(num_envs_, kManyThreads);
  std::vector<std::thread> callers;
  for (int part = 0; part < 5; ++part) {
    callers.emplace_back([&, part] {
      Selection own;
      own.Append(part * num_envs_ / 5, num_envs_ / 5, num_envs_);
      StepOften(*pool, own);
      // Changes the first parameter, and puts it back with the states.
      std::vector<uint8_t> states(own.rows() *
                                  StateFormat::RowBytesOf(pool->task()));
      pool->GetState(own, states.data(), nullptr);
      const std::vector<double> values(own.rows(), 0.5);
      std::vector<ParamArray> arrays(pool->task().spec().params.count);
      arrays[0].data = values.data();
      pool->SetParams(own, nullptr, arrays.data(), nullptr);
      pool->SetState(own, states.data(), states.size() / own.rows(), {},
                     Outputs(*pool, own.rows()), nullptr);
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(StatesOf(*pool), StatesOnOneThread());
}

TEST_P(PoolTest, AsyncStepsGiveTheSameBits) {
  const int32_t batch_size = num_envs_ / 5;
  const auto pool = Started(batch_size, kManyThreads);
  const Outputs outputs(*pool, batch_size);
  std::vector<int> sent(num_envs_, 1);
  pool->Send(ZeroActions(*pool, pool->all()), nullptr);
  for (int32_t in_flight = num_envs_; in_flight >= batch_size;) {
    pool->Recv(outputs, nullptr);
    Selection next;
    for (int32_t row = 0; row < batch_size; ++row) {
      const int32_t env = outputs.env_ids()[row];
      if (sent[env] < kSteps) ++sent[env], next.Append(env, 1, num_envs_);
    }
    pool->Send(ZeroActions(*pool, next), nullptr);
    in_flight += next.rows() - batch_size;
  }
  const std::vector<uint8_t> states = pool->TakeSnapshot(nullptr).states;
  const std::vector<uint8_t> expected = StatesOnOneThread();
  const size_t bytes = states.size() / num_envs_;
  int32_t compared = 0;
  for (int32_t env = 0; env < num_envs_; ++env) {
    if (sent[env] < kSteps) continue;
    EXPECT_TRUE(std::equal(&states[env * bytes], &states[env * bytes] + bytes,
                           &expected[env * bytes]));
    ++compared;
  }
  EXPECT_GT(compared, num_envs_ - batch_size);
}

TEST_P(PoolTest, ClosesUnderCallersAndWithWorkInFlight) {
  for (int round = 0; round < 10; ++round) {
    const auto pool = Started(num_envs_, kManyThreads);
    const auto until_closed = [&] {
      while (true) {
        pool->AsyncReset(nullptr);
        pool->Reset(pool->all(), {}, Outputs(*pool, num_envs_), nullptr);
      }
    };
    std::thread caller([&] { EXPECT_THROW(until_closed(), Error); });
    std::this_thread::sleep_for(std::chrono::microseconds(300 * round));
    pool->Close();
    caller.join();
  }
}

INSTANTIATE_TEST_SUITE_P(Adapters, PoolTest,
                         testing::Values(Kind{"envpool2/envs/classic_control",
                                              "Acrobot-v1", 1505},
                                         Kind{"tests/probe", "Probe-v0", 35}));

}  // namespace
}  // namespace ep2
