#include "envpool2/core/pool.h"

#include <algorithm>
#include <utility>

#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

const PoolSettings& Checked(const PoolSettings& settings) {
  const auto require = [](const char* name, int64_t value, int64_t most) {
    if (value < 1 || value > most) {
      Throw(Fault::kValue, name, " must be from 1 to ", most, ", got ", value);
    }
  };
  require("num_envs", settings.num_envs, kMaxEnvs);
  require("batch_size", settings.batch_size, settings.num_envs);
  require("num_threads", settings.num_threads, kMaxThreads);
  return settings;
}

}  // namespace

Pool::Pool(std::shared_ptr<const Task> task, const PoolSettings& settings,
           const Seeds& first_seeds)
    : task_(std::move(task)),
      layout_(*task_, settings.autoreset, settings.on_error),
      all_(Selection::All(Checked(settings).num_envs)),
      batch_size_(settings.batch_size),
      last_batch_(all_),
      default_rows_(settings.num_envs),
      dispatcher_(std::make_unique<Dispatcher>(*task_, layout_, settings,
                                               first_seeds, failure_log_)) {}

Pool::~Pool() = default;

int64_t Pool::BytesPerEnv(const Task& task, Autoreset autoreset,
                          OnError on_error) {
  // The async queue's table, the results being written, and the ones before.
  constexpr int kResultCopies = 3;
  int64_t bytes =
      task.spec().bytes_per_env + Episodes::kBytesPerEnv +
      AsyncQueue::kBytesPerEnv +
      kResultCopies * ResultLayout(task, autoreset, on_error).RowBytes();
  for (const ep2_field& field : task.spec().action) bytes += RowBytes(field);
  if (on_error == OnError::kTruncate) {
    for (const ep2_field& field : task.spec().observation)
      bytes += RowBytes(field);
  }
  return bytes;
}

RangeLock::Guard Pool::WholePool(InterruptCheck interrupted) {
  return {lock_, 0, num_envs(), interrupted};
}

RangeLock::Guard Pool::Hold(const Selection& selection,
                            InterruptCheck interrupted) {
  const Selection& held = is_async() ? all_ : selection;
  return {lock_, held.lowest(), held.past_highest(), interrupted};
}

void Pool::SetLastBatch(Selection batch) {
  if (!is_async()) return;
  default_rows_ = batch.rows();
  last_batch_ = std::move(batch);
}

// Makes every check of a step, and keeps its actions.
const Selection& Pool::Accept(const ActionBatch& batch, const uint8_t* mask) {
  const Selection& selection = batch.selection ? *batch.selection : last_batch_;
  if (batch.rows != selection.rows()) {
    Throw(Fault::kValue, "the action has ", batch.rows, " rows, but ",
          batch.selection ? "the call names " : "the last batch received has ",
          selection.rows(), " envs");
  }
  dispatcher_->queue().RequireIdle(selection);
  dispatcher_->episodes().RequireSteppable(selection, mask);
  dispatcher_->episodes().StageActions(selection, batch.actions, mask);
  return selection;
}

void Pool::Reset(const Selection& selection, const ResetRequest& request,
                 Results results, InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  if (request.options) task_->CheckResetOptions(*request.options);
  dispatcher_->queue().Drain(selection, interrupted);
  dispatcher_->episodes().RequireResettable(selection, request.mask);
  dispatcher_->queue().Drop(selection, request.mask);
  dispatcher_->Reset(selection, request, results, interrupted);
  SetLastBatch(selection);
}

void Pool::Step(const ActionBatch& batch, const uint8_t* mask, Results results,
                InterruptCheck interrupted) {
  const RangeLock::Guard guard =
      Hold(batch.selection ? *batch.selection : all_, interrupted);
  if (!is_async()) {
    return dispatcher_->Step(Accept(batch, mask), mask, results, interrupted);
  }
  if (mask) Throw(Fault::kValue, "an async pool's step takes no mask");
  const Selection& selection = Accept(batch, nullptr);
  dispatcher_->queue().RequireBatch(batch_size_, selection.rows());
  dispatcher_->Enqueue(selection, false);
  SetLastBatch(dispatcher_->queue().Receive(batch_size_, results, interrupted));
}

void Pool::AsyncReset(InterruptCheck interrupted, const Seeds& seeds) {
  const RangeLock::Guard guard = WholePool(interrupted);
  dispatcher_->queue().Drain(all_, interrupted);
  dispatcher_->episodes().seeder().SetFirstSeeds(seeds);
  dispatcher_->queue().Drop(all_, nullptr);
  dispatcher_->Enqueue(all_, true);
}

void Pool::Send(const ActionBatch& batch, InterruptCheck interrupted) {
  const RangeLock::Guard guard = WholePool(interrupted);
  dispatcher_->Enqueue(Accept(batch, nullptr), false);
}

void Pool::Recv(Results results, InterruptCheck interrupted) {
  const RangeLock::Guard guard = WholePool(interrupted);
  SetLastBatch(dispatcher_->queue().Receive(batch_size_, results, interrupted));
}

void Pool::GetState(const Selection& selection, uint8_t* states,
                    InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  dispatcher_->queue().RequireIdle(selection);
  dispatcher_->episodes().RequireSavable(selection);
  dispatcher_->Save(selection, states, interrupted);
}

void Pool::SetState(const Selection& selection, const uint8_t* states,
                    size_t row_bytes, const Seeds& seeds, Results results,
                    InterruptCheck interrupted) {
  SetState(selection, nullptr, states, row_bytes, seeds, results, interrupted);
}

void Pool::SetState(const Selection& selection, const uint8_t* mask,
                    const uint8_t* states, size_t row_bytes, const Seeds& seeds,
                    Results results, InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  std::vector<uint8_t> upgraded;
  states = dispatcher_->episodes().AcceptStates(selection, mask, states,
                                                row_bytes, upgraded);
  if (seeds.values && !task_->optional_hooks().reseed) {
    Throw(
        Fault::kValue, task_->entry().id,
        " cannot take a seed with a state: the task has no function to reseed");
  }
  dispatcher_->queue().Drain(selection, interrupted);
  dispatcher_->episodes().RequireResettable(selection, mask);
  // Copied first, so that nothing can fail once the envs have changed.
  Selection batch = is_async() ? selection : Selection();
  dispatcher_->Load(selection, mask, states, seeds, results, interrupted);
  dispatcher_->queue().Drop(selection, mask);
  SetLastBatch(std::move(batch));
}

void Pool::GetFields(const Selection& selection, const FieldArrays& arrays,
                     InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  dispatcher_->queue().RequireIdle(selection);
  dispatcher_->episodes().RequireSavable(selection);
  dispatcher_->GetFields(selection, arrays, interrupted);
}

void Pool::SetFields(const Selection& selection, const uint8_t* mask,
                     const FieldArrays& arrays, Results results,
                     InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  dispatcher_->queue().RequireIdle(selection);
  dispatcher_->episodes().RequireSavable(selection);
  CheckFields(*task_, selection, mask, arrays);
  dispatcher_->SetFields(selection, mask, arrays, results, interrupted);
}

void Pool::Render(const Selection& selection, uint8_t* frames,
                  InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  if (task_->frame_bytes() == 0) {
    Throw(Fault::kRuntime, task_->entry().id, " does not draw its own frames");
  }
  dispatcher_->queue().RequireIdle(selection);
  dispatcher_->episodes().RequireStarted(selection);
  dispatcher_->Render(selection, frames, interrupted);
}

void Pool::SetParams(const Selection& selection, const uint8_t* mask,
                     const ParamArray* arrays, InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  dispatcher_->episodes().CheckParams(selection, mask, arrays);
  // Steps that were sent before this call keep the old values.
  dispatcher_->queue().Drain(selection, interrupted);
  dispatcher_->SetParams(selection, mask, arrays, interrupted);
}

std::vector<double> Pool::ParamsOf(const Selection& selection) {
  const ParamTable& table = dispatcher_->episodes().params();
  std::vector<double> values(selection.rows() * table.width());
  selection.ForEachRow([&](int32_t env, int32_t row) {
    std::copy_n(table.Row(env), table.width(),
                values.data() + row * table.width());
  });
  return values;
}

std::vector<double> Pool::GetParams(const Selection& selection,
                                    InterruptCheck interrupted) {
  const RangeLock::Guard guard = Hold(selection, interrupted);
  return ParamsOf(selection);
}

std::vector<uint8_t> Pool::StatesOfBroken(const Selection& broken,
                                          InterruptCheck interrupted) {
  const size_t row_bytes = StateFormat::RowBytesOf(*task_);
  std::vector<uint8_t> states(broken.rows() * row_bytes);
  broken.ForEachRow([&](int32_t env, int32_t row) {
    if (!dispatcher_->episodes().HasState(env)) return;
    uint8_t* state = &states[row * row_bytes];
    try {
      dispatcher_->Save(Selection::Of(&env, 1, num_envs()), state, interrupted);
    } catch (const EnvsFailed&) {
      std::fill_n(state, row_bytes, 0);
    }
  });
  return states;
}

PoolSnapshot Pool::TakeSnapshot(InterruptCheck interrupted) {
  const RangeLock::Guard guard = WholePool(interrupted);
  dispatcher_->queue().Drain(all_, interrupted);
  const Episodes& episodes = dispatcher_->episodes();
  Selection started, broken, pending;
  for (int32_t env = 0; env < num_envs(); ++env) {
    if (episodes.WasReset(env))
      (episodes.IsBroken(env) ? broken : started).Append(env, 1, num_envs());
  }
  episodes.RequireSavable(started);
  std::vector<uint8_t> states(started.rows() * StateFormat::RowBytesOf(*task_));
  dispatcher_->Save(started, states.data(), interrupted);
  dispatcher_->queue().Finished().ForEachRow([&](int32_t env, int32_t) {
    if (!episodes.IsBroken(env)) pending.Append(env, 1, num_envs());
  });
  return {started.Ids(),  std::move(states),
          broken.Ids(),   StatesOfBroken(broken, interrupted),
          ParamsOf(all_), last_batch_.Ids(),
          pending.Ids(),  dispatcher_->queue().Export(pending)};
}

void Pool::RestoreQueue(const Selection& last_batch, const Selection& pending,
                        const ColumnBytes& results) {
  const RangeLock::Guard guard = WholePool(nullptr);
  dispatcher_->queue().RequireIdle(all_);
  dispatcher_->queue().Import(pending, results);
  SetLastBatch(last_batch);
}

void Pool::MarkBroken(const Selection& selection) {
  const RangeLock::Guard guard = WholePool(nullptr);
  dispatcher_->queue().RequireIdle(selection);
  dispatcher_->episodes().Abandon(selection, nullptr);
}

void Pool::SetEnvNumbers(std::vector<uint32_t> numbers) {
  const RangeLock::Guard guard = WholePool(nullptr);
  dispatcher_->queue().Drain(all_, nullptr);
  dispatcher_->episodes().seeder().SetEnvNumbers(std::move(numbers));
}

void Pool::Close() {
  if (InForkedChild() || !lock_.Close()) return;
  std::call_once(stopped_, [this] {
    constexpr std::chrono::seconds kPatience{3};
    while (!lock_.AwaitIdle(kPatience)) dispatcher_->Abandon();
    dispatcher_.reset();
  });
}

std::shared_ptr<Pool> SharePool(std::unique_ptr<Pool> pool) {
  return {pool.release(), [](Pool* unused) {
            if (!unused->InForkedChild()) delete unused;
          }};
}

}  // namespace ep2
