// A failure at each allocation and at each call into the task, one at a time.
// Each must give an error, and a pool that goes on after a reset.
#include "tests/native/injection.h"

#include <gtest/gtest.h>

#include <functional>
#include <tuple>

#include "envpool2/core/error.h"
#include "tests/native/pools.h"

namespace ep2 {
namespace {

constexpr int32_t kEnvs = 6;
constexpr ep2_seed kSeed{{5}};
constexpr Seeds kSeeds{&kSeed, nullptr, true, true};

const TaskEntry& Fragile() {
  static const TaskEntry entry =
      FallibleTask::Around(TaskIn("tests/probe", "Fragile-v0"));
  return entry;
}

// A pool and the arguments of its calls, made before anything can fail.
struct Subject {
  explicit Subject(const PoolSettings& settings)
      : settings(settings),
        pool(std::make_shared<Task>(Fragile(), ep2_options{}), settings,
             kSeeds) {}

  void Reset() {
    pool.Reset(pool.all(), {nullptr, kSeeds, &options}, out, nullptr);
  }
  void SetGain(const std::vector<double>& values) {
    const ParamArray array{values.data()};
    pool.SetParams(pool.all(), nullptr, &array, nullptr);
  }
  void SendAndReceive(const ActionArray& actions) {
    pool.Send({&scattered, kEnvs, &actions}, nullptr);
    ReceiveAll();
  }
  void ReceiveAll() {
    for (int i = 0; i < kEnvs / pool.batch_size(); ++i) pool.Recv(out, nullptr);
  }
  void Step(const ActionArray& actions) {
    if (pool.is_async()) return SendAndReceive(actions);
    pool.Step({&scattered, kEnvs, &actions}, nullptr, out, nullptr);
  }
  bool HasTruncated() { return !pool.failure_log().Latest().empty(); }
  using All = std::tuple<std::vector<int32_t>, std::vector<int32_t>,
                         std::vector<uint8_t>, std::vector<double>>;
  All Contents() {
    const PoolSnapshot all = pool.TakeSnapshot(nullptr);
    return {all.started, all.broken, all.states, all.params};
  }

  const PoolSettings settings;
  Pool pool;
  const Outputs out{pool, kEnvs};
  const int32_t ids[kEnvs] = {5, 0, 1, 3, 2, 4};
  const Selection scattered = Selection::Of(ids, kEnvs, kEnvs);
  const int32_t zeros[kEnvs] = {}, one_throws[kEnvs] = {0, 0, 1};
  const ActionArray idle{zeros, EP2_INT32}, throwing{one_throws, EP2_INT32};
  const std::vector<double> options, twos = std::vector<double>(kEnvs, 2),
                                     threes = std::vector<double>(kEnvs, 3);
  std::vector<double> positions = std::vector<double>(kEnvs, 0.5);
  const FieldArrays fields{
      {pool.task().state_fields().size() - 1, positions.data(), EP2_FLOAT64}};
  const size_t row_bytes = StateFormat::RowBytesOf(pool.task());
  std::vector<uint8_t> states = std::vector<uint8_t>(kEnvs * row_bytes);
  uint8_t frames[3 * kEnvs];
};

enum Promise {
  kAnError,
  kNoEnvChanges,
  // It also saves envs for its own use, and can do without those.
  kNoEnvChangesOrSuccess,
  kMayThrowAnyway,
};

struct Call {
  const char* name;
  Promise promise;
  std::function<void(Subject&)> run;
};

// Each runs after all those before it. Episodes end at their second step.
const std::vector<Call> kCalls = {
    {"make", kNoEnvChanges, [](Subject& s) { Subject another(s.settings); }},
    {"first set_params", kNoEnvChanges, [](Subject& s) { s.SetGain(s.twos); }},
    {"first reset", kAnError, [](Subject& s) { s.Reset(); }},
    {"step", kAnError, [](Subject& s) { s.Step(s.idle); }},
    {"get_state", kAnError,
     [](Subject& s) {
       s.pool.GetState(s.pool.all(), s.states.data(), nullptr);
     }},
    {"last step", kAnError, [](Subject& s) { s.Step(s.idle); }},
    {"next step", kAnError, [](Subject& s) { s.Step(s.idle); }},
    {"set_params", kNoEnvChanges, [](Subject& s) { s.SetGain(s.threes); }},
    {"set_state", kNoEnvChangesOrSuccess,
     [](Subject& s) {
       s.pool.SetState(s.scattered, s.states.data(), s.row_bytes, kSeeds, s.out,
                       nullptr);
     }},
    {"set_fields", kNoEnvChangesOrSuccess,
     [](Subject& s) {
       s.pool.SetFields(s.scattered, nullptr, s.fields, s.out, nullptr);
     }},
    {"get_fields", kAnError,
     [](Subject& s) { s.pool.GetFields(s.scattered, s.fields, nullptr); }},
    {"render", kAnError,
     [](Subject& s) { s.pool.Render(s.pool.all(), s.frames, nullptr); }},
    {"pickle", kAnError, [](Subject& s) { s.pool.TakeSnapshot(nullptr); }},
    {"async_reset", kAnError,
     [](Subject& s) {
       s.pool.AsyncReset(nullptr, kSeeds);
       s.ReceiveAll();
     }},
    {"send and recv", kAnError, [](Subject& s) { s.SendAndReceive(s.idle); }},
    {"a step that throws", kMayThrowAnyway,
     [](Subject& s) { s.Step(s.throwing); }},
};

auto GoOn(Subject& subject) {
  subject.SetGain(subject.threes);
  subject.Reset();
  for (int i = 0; i < 3; ++i) subject.Step(subject.idle);
  return subject.Contents();
}

enum class Thrown { kNothing, kMemoryError, kOtherError };

Thrown Attempt(const Call& call, Subject& subject) try {
  call.run(subject);
  return Thrown::kNothing;
} catch (const std::bad_alloc&) {
  return Thrown::kMemoryError;
} catch (const Error& error) {
  return error.fault() == Fault::kMemory ? Thrown::kMemoryError
                                         : Thrown::kOtherError;
}

struct Shape {
  int32_t batch_size;
  int num_threads;
  Autoreset autoreset;
  OnError on_error;
};

class InjectionTest
    : public testing::TestWithParam<std::tuple<Injected, Shape>> {
 protected:
  PoolSettings Settings() const {
    const Shape shape = std::get<Shape>(GetParam());
    PoolSettings settings;
    settings.num_envs = kEnvs;
    settings.batch_size = shape.batch_size;
    settings.num_threads = shape.num_threads;
    settings.autoreset = shape.autoreset;
    settings.on_error = shape.on_error;
    settings.max_episode_steps = 2;
    return settings;
  }

  // Returns false once the call has no more than `spared` places to fail.
  bool FailOnce(size_t index, int spared) const {
    const Call& call = kCalls[index];
    SCOPED_TRACE(Join(call.name, ", failure ", spared));
    Subject subject(Settings());
    for (size_t i = 0; i < index; ++i) kCalls[i].run(subject);
    const auto before = subject.Contents();

    Injector::Arm(kind_, spared);
    const Thrown thrown = Attempt(call, subject);
    if (!Injector::Disarm()) return false;

    if (call.promise == kMayThrowAnyway) {
      EXPECT_TRUE(thrown != Thrown::kNothing || subject.HasTruncated());
    } else if (kind_ != Injected::kAbiCall) {
      EXPECT_EQ(thrown, Thrown::kMemoryError);
    } else if (call.promise != kNoEnvChangesOrSuccess) {
      EXPECT_TRUE(thrown == Thrown::kOtherError || subject.HasTruncated());
    }
    const bool is_undone =
        call.promise == kNoEnvChanges || call.promise == kNoEnvChangesOrSuccess;
    if (is_undone && thrown != Thrown::kNothing &&
        kind_ != Injected::kAllLaterAllocations) {
      EXPECT_EQ(subject.Contents(), before);
    } else if (is_undone && thrown == Thrown::kNothing) {
      Subject undisturbed(Settings());
      for (size_t i = 0; i <= index; ++i) kCalls[i].run(undisturbed);
      EXPECT_EQ(subject.Contents(), undisturbed.Contents());
    }
    EXPECT_EQ(GoOn(subject), expected_);
    return true;
  }

  const Injected kind_ = std::get<Injected>(GetParam());
  const Subject::All expected_ = [this] {
    Subject fresh(Settings());
    return GoOn(fresh);
  }();
};

TEST_P(InjectionTest, EachFailureGivesAnErrorAndAPoolThatGoesOn) {
  for (size_t index = 0; index < kCalls.size(); ++index) {
    int spared = 0;
    while (FailOnce(index, spared++)) ASSERT_FALSE(HasFailure());
    ASSERT_GT(spared, 1) << kCalls[index].name;
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, InjectionTest,
    testing::Combine(
        testing::Values(Injected::kOneAllocation,
                        Injected::kAllLaterAllocations, Injected::kAbiCall),
        testing::Values(
            Shape{kEnvs, 1, Autoreset::kNextStep, OnError::kRaise},
            Shape{kEnvs, 3, Autoreset::kSameStep, OnError::kTruncate},
            Shape{kEnvs / 2, 2, Autoreset::kNextStep, OnError::kRaise})));

}  // namespace
}  // namespace ep2
