#include "envpool2/core/episodes.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "envpool2/core/error.h"
#include "envpool2/core/hot_loop.h"

namespace ep2 {
namespace {

// Each is a bit, so that one OR tells which phases a run has.
enum Phase : uint8_t {
  kRunning = 1,
  kEnded = 2,
  kKeepsReturn = EP2_RETURN_GOES_ON,  // only beside kEnded
  kNeverReset = 8,
  kBroken = 16,
};

// Grows to the largest size that its thread has needed.
template <typename T>
T* Room(std::vector<T>& storage, size_t count) {
  if (storage.size() < count) storage.resize(count);
  return storage.data();
}

struct Scratch {
  std::vector<const void*> actions;
  std::vector<void*> fields;
  std::vector<uint64_t> wide_values;
};
thread_local Scratch scratch;

// A flag per row, padded so that it can be read eight at a time.
struct RowFlags {
  explicit RowFlags(int rows) : rows(rows) { std::memset(at + rows, 0, 8); }

  // Lists the rows whose flag is 1, and returns how many there are.
  int List(int32_t* listed) const {
    int count = 0;
    for (int base = 0; base < rows; base += 8) {
      uint64_t eight;
      std::memcpy(&eight, at + base, 8);
      for (; eight != 0; eight &= eight - 1) {
        listed[count++] = base + __builtin_ctzll(eight) / 8;
      }
    }
    return count;
  }

  alignas(kAlignment) uint8_t at[EP2_MAX_TILE + 8];
  int rows;
};
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

EP2_HOT_LOOP uint8_t PhasesAmong(const uint8_t* phases, size_t count) {
  uint8_t seen = 0;
  for (size_t i = 0; i < count; ++i) seen |= phases[i];
  return seen;
}

EP2_HOT_LOOP void FlagPhase(Phase phase, const uint8_t* __restrict phases,
                            const uint8_t* __restrict mask, int rows,
                            uint8_t* __restrict flags) {
  for (int i = 0; i < rows; ++i) flags[i] = (phases[i] & phase) != 0;
  if (!mask) return;
  for (int i = 0; i < rows; ++i) flags[i] &= mask[i];
}

EP2_HOT_LOOP void CountStep(const uint8_t* __restrict live,
                            const uint8_t* __restrict ending, int32_t max_steps,
                            int rows, int32_t* __restrict elapsed,
                            uint8_t* __restrict phases,
                            uint8_t* __restrict terminated,
                            uint8_t* __restrict truncated) {
  for (int i = 0; i < rows; ++i) {
    elapsed[i] += live[i];
    const uint8_t out_of_time = elapsed[i] >= max_steps;
    terminated[i] = live[i] & ending[i];
    truncated[i] = live[i] & (ending[i] >> 1 | out_of_time);
    const uint8_t keeps_return = truncated[i] ? 0 : ending[i] & kKeepsReturn;
    const uint8_t ended = kEnded | keeps_return;
    phases[i] = terminated[i] | truncated[i] ? ended : phases[i];
  }
}

EP2_HOT_LOOP void AddTo(double* __restrict sums,
                        const double* __restrict values, int rows) {
  for (int i = 0; i < rows; ++i) sums[i] += values[i];
}

EP2_HOT_LOOP void CountFrom(int32_t first, int rows, int32_t* numbers) {
  for (int i = 0; i < rows; ++i) numbers[i] = first + i;
}

}  // namespace

// One call's work on one run.
class Episodes::Tile {
 public:
  Tile(Episodes& episodes, Run run, Results results)
      : owner_(episodes),
        entry_(episodes.task_.entry()),
        layout_(episodes.layout_),
        run_(run),
        results_(results),
        tile_{run.env, run.count, RecordFailure, &failures_},
        phases_(&episodes.phases_[run.env]),
        elapsed_(&episodes.elapsed_[run.env]),
        returns_(&episodes.returns_[run.env]) {}

  Failures Step(const uint8_t* mask) {
    Advance(mask);
    if (layout_.autoreset() == Autoreset::kSameStep) {
      WriteView(layout_.final_view());
      ListEnded(mask);
    }
    RestartListed(nullptr, owner_.task_.reset_defaults().data(), true);
    WriteView(kFirstViewColumn);
    return Finish();
  }

  Failures Reset(const uint8_t* mask, const ResetRequest& request) {
    ep2_seed seeds[EP2_MAX_TILE];
    const ep2_seed* chosen[EP2_MAX_TILE];
    for (int i = 0; i < run_.count; ++i) {
      if (mask && !mask[i]) continue;
      const bool seeded = owner_.seeder_.SeedFor(run_.env + i, run_.row + i,
                                                 request.seeds, &seeds[i]);
      chosen[num_listed_] = seeded ? &seeds[i] : nullptr;
      listed_[num_listed_++] = i;
    }
    const auto& options =
        request.options ? *request.options : owner_.task_.reset_defaults();
    RestartListed(chosen, options.data(), false);
    for (int i = 0; i < num_listed_ && !failures_.empty(); ++i) {
      if (chosen[i] && Failed(listed_[i])) {
        owner_.seeder_.Forget(run_.env + listed_[i]);
      }
    }
    for (int column : {kReward, kTerminated, kTruncated}) {
      std::memset(Output(column), 0, run_.count * RowBytes(column));
    }
    WriteView(kFirstViewColumn);
    if (layout_.autoreset() == Autoreset::kSameStep) {
      WriteView(layout_.final_view());
    }
    return Finish();
  }

 private:
  static void RecordFailure(const ep2_tile* tile, int32_t slot,
                            const char* message) {
    auto& failures = *static_cast<Failures*>(tile->pool);
    for (const Failure& earlier : failures) {
      if (earlier.env == slot) return;
    }
    failures.push_back({slot, message});
  }

  bool Failed(int row) const {
    return std::any_of(
        failures_.begin(), failures_.end(),
        [&](const Failure& failure) { return failure.env == run_.env + row; });
  }

  size_t RowBytes(int column) const {
    return layout_.columns()[column].RowBytes(results_.narrow);
  }

  template <typename T = void>
  T* Output(int column) const {
    void* start = static_cast<std::byte*>(results_.arrays[column]) +
                  run_.row * RowBytes(column);
    return static_cast<T*>(start);
  }

  void WriteReals(int column, const double* values) const {
    if (results_.narrow) {
      CopyNarrowed(EP2_FLOAT64, values, Output(column), run_.count);
    } else {
      std::memcpy(Output(column), values, run_.count * sizeof(double));
    }
  }

  void ListEnded(const uint8_t* mask) {
    RowFlags ended(run_.count);
    FlagPhase(kEnded, phases_, mask, run_.count, ended.at);
    for (const Failure& failure : failures_)
      ended.at[failure.env - run_.env] = 0;
    num_listed_ = ended.List(listed_);
  }

  // Rows that did not advance earn nothing, whatever the family wrote there.
  void ZeroIdleRows(const uint8_t* mask, double* rewards) const {
    for (int i = 0; i < num_listed_; ++i) rewards[listed_[i]] = 0;
    if (!mask) return;
    for (int i = 0; i < run_.count; ++i) rewards[i] = mask[i] ? rewards[i] : 0;
  }

  // Also lists the envs that had ended before, which this step resets.
  void Advance(const uint8_t* mask) {
    const int rows = run_.count;
    RowFlags live(rows);
    FlagPhase(kRunning, phases_, mask, rows, live.at);
    if (layout_.autoreset() == Autoreset::kNextStep) ListEnded(mask);

    const ActionTable& table = owner_.actions_;
    const void** actions = Room(scratch_.actions, table.num_fields());
    for (int i = 0; i < table.num_fields(); ++i) {
      actions[i] = table.Row(i, run_.env);
    }
    alignas(kAlignment) double reward[EP2_MAX_TILE], raw_reward[EP2_MAX_TILE];
    alignas(kAlignment) uint8_t ending[EP2_MAX_TILE];
    const ep2_advance_args args{live.at, actions, reward, raw_reward, ending};
    entry_.advance(owner_.envs_.get(), &tile_, &args);

    const bool shaped = owner_.task_.spec().shapes_reward;
    ZeroIdleRows(mask, reward);
    if (shaped) ZeroIdleRows(mask, raw_reward);
    AddTo(returns_, shaped ? raw_reward : reward, rows);
    WriteReals(kReward, reward);
    CountStep(live.at, ending, owner_.max_steps_, rows, elapsed_, phases_,
              Output<uint8_t>(kTerminated), Output<uint8_t>(kTruncated));
  }

  void RestartListed(const ep2_seed* const* seeds, const double* options,
                     bool automatic) {
    if (num_listed_ == 0) return;
    const ep2_reset_args args{listed_, num_listed_, seeds, options, automatic};
    entry_.reset(owner_.envs_.get(), &tile_, &args);
    for (int i = 0; i < num_listed_; ++i) {
      const int row = listed_[i];
      if (!(automatic && phases_[row] & kKeepsReturn)) returns_[row] = 0;
      elapsed_[row] = 0;
      phases_[row] = kRunning;
    }
  }

  void WriteView(int view) {
    std::memcpy(Output(view + kElapsedStep), elapsed_,
                run_.count * sizeof(int32_t));
    WriteReals(view + kEpisodeReturn, returns_);

    // Fields that must be narrowed pass through scratch memory.
    const int first = view + kFirstFieldInView;
    const int num_fields = layout_.view_size() - kFirstFieldInView;
    const Column* columns = &layout_.columns()[first];
    const auto wide_items = [&](int i) -> size_t {
      const bool narrowed = RowBytes(first + i) != columns[i].wide_bytes;
      return narrowed ? columns[i].items * run_.count : 0;
    };
    size_t total = 0;
    for (int i = 0; i < num_fields; ++i) total += wide_items(i);
    uint64_t* wide = Room(scratch_.wide_values, total);
    void** fields = Room(scratch_.fields, num_fields);
    for (int i = 0; i < num_fields; ++i) {
      fields[i] = wide_items(i) ? wide : Output(first + i);
      wide += wide_items(i);
    }
    entry_.observe(owner_.envs_.get(), &tile_, fields);
    for (int i = 0; i < num_fields && total > 0; ++i) {
      if (wide_items(i) == 0) continue;
      CopyNarrowed(columns[i].field.dtype, fields[i], Output(first + i),
                   wide_items(i));
    }
  }

  Failures Finish() {
    CountFrom(run_.env, run_.count, Output<int32_t>(kEnvId));
    for (const Failure& failure : failures_) {
      owner_.phases_[failure.env] = kBroken;
    }
    return std::move(failures_);
  }

  Episodes& owner_;
  const ep2_task& entry_;
  const Layout& layout_;
  const Run run_;
  const Results results_;
  Scratch& scratch_ = scratch;
  Failures failures_;
  const ep2_tile tile_;
  uint8_t* const phases_;
  int32_t* const elapsed_;
  double* const returns_;
  // The rows to reset.
  int32_t listed_[EP2_MAX_TILE];
  int num_listed_ = 0;
};

void ThrowFailures(Failures failures) {
  constexpr size_t kShown = 8;
  std::sort(failures.begin(), failures.end(),
            [](const Failure& a, const Failure& b) { return a.env < b.env; });
  std::string text;
  for (size_t i = 0; i < std::min(failures.size(), kShown); ++i) {
    text += "env " + std::to_string(failures[i].env) +
            " failed: " + failures[i].message + "; ";
  }
  if (failures.size() > kShown) {
    text += "so did " + std::to_string(failures.size() - kShown) + " more; ";
  }
  Throw(Fault::kRuntime, text, "a failed env needs a reset");
}

Episodes::Episodes(const Task& task, const Layout& layout, int32_t num_envs,
                   int32_t max_steps, const Seeds& first_seeds)
    : task_(task),
      layout_(layout),
      max_steps_(max_steps > 0 ? max_steps : INT32_MAX),
      envs_(task.Create(num_envs)),
      actions_(task.spec().action, num_envs),
      seeder_(num_envs, first_seeds),
      phases_(num_envs),
      elapsed_(num_envs),
      returns_(num_envs) {
  std::fill_n(phases_.data(), num_envs, kNeverReset);
}

void Episodes::RequireSteppable(const Selection& selection,
                                const uint8_t* mask) const {
  const bool manual = layout_.autoreset() == Autoreset::kDisabled;
  const uint8_t unfit = kNeverReset | kBroken | (manual ? kEnded : 0);
  for (const Run& run : selection.runs()) {
    if (!(PhasesAmong(&phases_[run.env], run.count) & unfit)) continue;
    for (int32_t i = 0; i < run.count; ++i) {
      const int32_t env = run.env + i;
      const uint8_t phase = phases_[env] & unfit;
      if (phase == kNeverReset) {
        Throw(Fault::kRuntime, "env ", env,
              " has not been reset: call reset before step");
      }
      if (phase == 0 || (mask && !mask[run.row + i])) continue;
      Throw(Fault::kRuntime, "env ", env,
            phase == kBroken
                ? " failed or was interrupted in an earlier call"
                : " has ended its episode, and autoreset is disabled",
            ": reset it before the next step");
    }
  }
}

void Episodes::RequireResettable(const Selection& selection,
                                 const uint8_t* mask) const {
  if (!mask) return;
  selection.ForEachRow([&](int32_t env, int32_t row) {
    if (!mask[row] && phases_[env] == kNeverReset) {
      Throw(Fault::kRuntime, "the mask leaves out env ", env,
            ", which has no observation yet: reset it too");
    }
  });
}

Failures Episodes::Step(Run run, const uint8_t* mask, Results results) try {
  return Tile(*this, run, results).Step(mask ? mask + run.row : nullptr);
} catch (const std::bad_alloc&) {
  return OutOfMemory(run);
}

Failures Episodes::Reset(Run run, const ResetRequest& request,
                         Results results) try {
  return Tile(*this, run, results)
      .Reset(request.mask ? request.mask + run.row : nullptr, request);
} catch (const std::bad_alloc&) {
  return OutOfMemory(run);
}

Failures Episodes::OutOfMemory(Run run) {
  Failures failures;
  for (int32_t env = run.env; env < run.env + run.count; ++env) {
    phases_[env] = kBroken;
    failures.push_back({env, "out of memory"});
  }
  return failures;
}

void Episodes::Abandon(const Selection& selection, const uint8_t* mask) {
  selection.ForEachRow([&](int32_t env, int32_t row) {
    if ((!mask || mask[row]) && phases_[env] != kNeverReset) {
      phases_[env] = kBroken;
    }
  });
}

}  // namespace ep2
