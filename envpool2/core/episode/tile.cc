#include "envpool2/core/episode/tile.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "envpool2/core/hot_loop.h"
#include "envpool2/core/threads/interrupt.h"

namespace ep2 {
namespace {

// Grows to the largest size that its thread has needed.
template <typename T>
T* Room(std::vector<T>& storage, size_t count) {
  if (storage.size() < count) storage.resize(count);
  return storage.data();
}

// A flag per row, padded so that it can be read 64 at a time.
struct RowFlags {
  explicit RowFlags(int rows) : rows(rows) { std::memset(at + rows, 0, 64); }

  // Lists the rows whose flag is 1, and returns how many there are. Few turns
  // of the outer loop mean few mispredicted ends of the inner one.
  int List(int32_t* listed) const {
    int count = 0;
    for (int base = 0; base < rows; base += 64) {
      uint64_t eights[8], bits = 0;
      std::memcpy(eights, at + base, 64);
      // The product gathers the low bit of each byte in its top byte.
      for (int i = 0; i < 8; ++i)
        bits |= (eights[i] * 0x0102040810204080 >> 56) << 8 * i;
      for (; bits != 0; bits &= bits - 1)
        listed[count++] = base + __builtin_ctzll(bits);
    }
    return count;
  }

  alignas(kAlignment) uint8_t at[EP2_MAX_TILE + 64];
  int rows;
};
static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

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
    const uint8_t ended = kEnded | (ending[i] & kKeepsReturn);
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

struct Episodes::Tile::Scratch {
  std::vector<const void*> actions;
  std::vector<void*> fields;
  std::vector<uint64_t> wide_values;
  std::vector<double> params;
};

Episodes::Tile::Scratch& Episodes::Tile::ScratchOfThisThread() {
  thread_local Scratch scratch;
  return scratch;
}

Episodes::Tile::Tile(Episodes& episodes, Run run, Results results)
    : owner_(episodes),
      entry_(episodes.task_.entry()),
      layout_(episodes.layout_),
      run_(run),
      results_(results),
      scratch_(ScratchOfThisThread()),
      tile_{run.env, run.count, RecordFailure, InterruptWatch::PollCurrent,
            &failures_},
      phases_(&episodes.phases_[run.env]),
      elapsed_(&episodes.elapsed_[run.env]),
      returns_(&episodes.returns_[run.env]) {}

Failures Episodes::Tile::Step(const uint8_t* mask) {
  RowFlags live(run_.count);
  FlagPhase(kRunning, phases_, mask, run_.count, live.at);
  // Before the advance, so that a remote family can send both in one message.
  if (layout_.autoreset() == Autoreset::kNextStep) RestartEnded(mask);
  Advance(live.at, mask);
  if (layout_.autoreset() == Autoreset::kSameStep) {
    WriteView(layout_.final_view());
    RestartEnded(mask);
  }
  WriteView(kFirstViewColumn);
  CountFrom(run_.env, run_.count, Output<int32_t>(kEnvId));
  return BreakFailed();
}

Failures Episodes::Tile::Reset(const uint8_t* mask,
                               const ResetRequest& request) {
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
      owner_.seeder_.SetSeeded(run_.env + listed_[i], false);
    }
  }
  WriteRest();
  return BreakFailed();
}

Failures Episodes::Tile::Save(uint8_t* states) {
  const StateFormat& format = owner_.format_;
  const size_t stride = format.row_bytes();
  // A family that leaves a gap must not give away what was in the memory.
  std::memset(states, 0, run_.count * stride);
  entry_.save(owner_.envs_.get(), &tile_, states + format.simulator_offset(),
              stride);
  for (int i = 0; i < run_.count; ++i, states += stride) {
    if (const size_t bytes = owner_.params_.row_bytes()) {
      std::memcpy(states + StateFormat::kHeaderBytes,
                  owner_.params_.Row(run_.env + i), bytes);
    }
    format.Seal({phases_[i], elapsed_[i], returns_[i]}, states);
  }
  return BreakFailed();
}

Failures Episodes::Tile::Load(const uint8_t* states) {
  const StateFormat& format = owner_.format_;
  const size_t stride = format.row_bytes();
  for (int i = 0; i < run_.count; ++i) {
    const uint8_t* state = states + i * stride;
    GiveParams(i, state + StateFormat::kHeaderBytes);
    const Progress progress = StateFormat::ProgressOf(state);
    phases_[i] = progress.phase;
    elapsed_[i] = progress.elapsed_step;
    returns_[i] = progress.episode_return;
  }
  entry_.load(owner_.envs_.get(), &tile_, states + format.simulator_offset(),
              stride);
  for (int i = 0; i < run_.count; ++i) {
    owner_.seeder_.SetSeeded(run_.env + i, !Failed(i));
  }
  WriteRest();
  return BreakFailed();
}

Failures Episodes::Tile::SetParams(const uint8_t* mask,
                                   const ParamArray* arrays) {
  double* merged = Room(scratch_.params, owner_.params_.width());
  for (int i = 0; i < run_.count; ++i) {
    if (mask && !mask[i]) continue;
    owner_.params_.Merge(run_.env + i, arrays, run_.row + i, merged);
    GiveParams(i, merged);
  }
  for (const Failure& failure : failures_) {
    uint8_t& phase = owner_.phases_[failure.env];
    if (phase != kNeverReset) phase = kBroken;
  }
  return std::move(failures_);
}

void Episodes::Tile::GiveParams(int row, const void* values) {
  const int32_t env = run_.env + row;
  if (owner_.params_.Store(env, values)) {
    entry_.set_params(owner_.envs_.get(), &tile_, row, owner_.params_.Row(env));
  }
}

void Episodes::Tile::RecordFailure(const ep2_tile* tile, int32_t slot,
                                   const char* message) {
  auto& failures = *static_cast<Failures*>(tile->pool);
  for (const Failure& earlier : failures) {
    if (earlier.env == slot) return;
  }
  failures.push_back({slot, message});
}

bool Episodes::Tile::Failed(int row) const {
  return std::any_of(
      failures_.begin(), failures_.end(),
      [&](const Failure& failure) { return failure.env == run_.env + row; });
}

size_t Episodes::Tile::RowBytes(int column) const {
  return layout_.columns()[column].RowBytes(results_.narrow);
}

template <typename T>
T* Episodes::Tile::Output(int column) const {
  void* start = static_cast<std::byte*>(results_.arrays[column]) +
                run_.row * RowBytes(column);
  return static_cast<T*>(start);
}

void Episodes::Tile::WriteReals(int column, const double* values) const {
  if (results_.narrow) {
    CopyNarrowed(EP2_FLOAT64, values, Output(column), run_.count);
  } else {
    std::memcpy(Output(column), values, run_.count * sizeof(double));
  }
}

void Episodes::Tile::ListEnded(const uint8_t* mask) {
  RowFlags ended(run_.count);
  FlagPhase(kEnded, phases_, mask, run_.count, ended.at);
  for (const Failure& failure : failures_) ended.at[failure.env - run_.env] = 0;
  num_listed_ = ended.List(listed_);
}

void Episodes::Tile::RestartEnded(const uint8_t* mask) {
  ListEnded(mask);
  RestartListed(nullptr, owner_.task_.reset_defaults().data(), true);
}

// Rows that did not advance earn nothing, whatever the family wrote there.
void Episodes::Tile::ZeroIdleRows(const uint8_t* mask, double* rewards) const {
  for (int i = 0; i < num_listed_; ++i) rewards[listed_[i]] = 0;
  if (!mask) return;
  for (int i = 0; i < run_.count; ++i) rewards[i] = mask[i] ? rewards[i] : 0;
}

void Episodes::Tile::Advance(const uint8_t* live, const uint8_t* mask) {
  const int rows = run_.count;
  const ActionTable& table = owner_.actions_;
  const void** actions = Room(scratch_.actions, table.num_fields());
  for (int i = 0; i < table.num_fields(); ++i) {
    actions[i] = table.Row(i, run_.env);
  }
  alignas(kAlignment) double reward[EP2_MAX_TILE], raw_reward[EP2_MAX_TILE];
  alignas(kAlignment) uint8_t ending[EP2_MAX_TILE];
  const ep2_advance_args args{live, actions, reward, raw_reward, ending};
  entry_.advance(owner_.envs_.get(), &tile_, &args);

  const bool shaped = owner_.task_.spec().shapes_reward;
  ZeroIdleRows(mask, reward);
  if (shaped) ZeroIdleRows(mask, raw_reward);
  AddTo(returns_, shaped ? raw_reward : reward, rows);
  WriteReals(kReward, reward);
  CountStep(live, ending, owner_.max_steps_, rows, elapsed_, phases_,
            Output<uint8_t>(kTerminated), Output<uint8_t>(kTruncated));
}

void Episodes::Tile::RestartListed(const ep2_seed* const* seeds,
                                   const double* options, bool automatic) {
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

void Episodes::Tile::WriteView(int view) {
  std::memcpy(Output(view + kElapsedStep), elapsed_,
              run_.count * sizeof(int32_t));
  WriteReals(view + kEpisodeReturn, returns_);

  // Fields that must be narrowed pass through scratch memory.
  const int first = view + kFirstFieldInView;
  const int num_fields = layout_.view_size() - kFirstFieldInView;
  const ResultColumn* columns = &layout_.columns()[first];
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

void Episodes::Tile::WriteRest() {
  for (int column : {kReward, kTerminated, kTruncated}) {
    std::memset(Output(column), 0, run_.count * RowBytes(column));
  }
  CountFrom(run_.env, run_.count, Output<int32_t>(kEnvId));
  WriteView(kFirstViewColumn);
  if (layout_.autoreset() == Autoreset::kSameStep) {
    WriteView(layout_.final_view());
  }
}

Failures Episodes::Tile::BreakFailed() {
  for (const Failure& failure : failures_) {
    owner_.phases_[failure.env] = kBroken;
  }
  return std::move(failures_);
}

}  // namespace ep2
