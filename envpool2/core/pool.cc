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
      layout_(*task_, settings.autoreset),
      all_(Selection::All(Checked(settings).num_envs)),
      batch_size_(settings.batch_size),
      last_batch_(all_),
      default_rows_(settings.num_envs),
      engine_(
          std::make_unique<Engine>(*task_, layout_, settings, first_seeds)) {}

Pool::~Pool() = default;

int64_t Pool::BytesPerEnv(const Task& task, Autoreset autoreset) {
  // The table of flights, the results being written, and the ones before.
  constexpr int kResultCopies = 3;
  int64_t bytes = task.spec().bytes_per_env + Episodes::kBytesPerEnv +
                  kResultCopies * Layout(task, autoreset).RowBytes();
  for (const ep2_field& field : task.spec().action) bytes += RowBytes(field);
  return bytes;
}

Gate::Pass Pool::WholePool(InterruptCheck interrupted) {
  return {gate_, 0, num_envs(), interrupted};
}

Gate::Pass Pool::Hold(const Selection& selection, InterruptCheck interrupted) {
  const Selection& held = is_async() ? all_ : selection;
  return {gate_, held.lowest(), held.past_highest(), interrupted};
}

void Pool::SetLastBatch(Selection batch) {
  if (!is_async()) return;
  default_rows_ = batch.rows();
  last_batch_ = std::move(batch);
}

// Makes every check of a step, and keeps its actions.
const Selection& Pool::Accept(const Orders& orders, const uint8_t* mask) {
  const Selection& selection =
      orders.selection ? *orders.selection : last_batch_;
  if (orders.rows != selection.rows()) {
    Throw(Fault::kValue, "the action has ", orders.rows, " rows, but ",
          orders.selection ? "the call names " : "the last batch received has ",
          selection.rows(), " envs");
  }
  engine_->flights().RequireIdle(selection);
  engine_->episodes().RequireSteppable(selection, mask);
  engine_->episodes().actions().Stage(selection, orders.actions, mask);
  return selection;
}

void Pool::Reset(const Selection& selection, const ResetRequest& request,
                 Results results, InterruptCheck interrupted) {
  const Gate::Pass pass = Hold(selection, interrupted);
  if (request.options) task_->CheckResetOptions(*request.options);
  engine_->flights().Settle(selection, interrupted);
  engine_->episodes().RequireResettable(selection, request.mask);
  engine_->flights().Drop(selection, request.mask);
  engine_->Reset(selection, request, results, interrupted);
  SetLastBatch(selection);
}

void Pool::Step(const Orders& orders, const uint8_t* mask, Results results,
                InterruptCheck interrupted) {
  const Gate::Pass pass =
      Hold(orders.selection ? *orders.selection : all_, interrupted);
  if (!is_async()) {
    return engine_->Step(Accept(orders, mask), mask, results, interrupted);
  }
  if (mask) Throw(Fault::kValue, "an async pool's step takes no mask");
  const Selection& selection = Accept(orders, nullptr);
  engine_->flights().RequireBatch(batch_size_, selection.rows());
  engine_->Launch(selection, false);
  SetLastBatch(engine_->flights().Receive(batch_size_, results, interrupted));
}

void Pool::AsyncReset(InterruptCheck interrupted) {
  const Gate::Pass pass = WholePool(interrupted);
  engine_->flights().Settle(all_, interrupted);
  engine_->flights().Drop(all_, nullptr);
  engine_->Launch(all_, true);
}

void Pool::Send(const Orders& orders, InterruptCheck interrupted) {
  const Gate::Pass pass = WholePool(interrupted);
  engine_->Launch(Accept(orders, nullptr), false);
}

void Pool::Recv(Results results, InterruptCheck interrupted) {
  const Gate::Pass pass = WholePool(interrupted);
  SetLastBatch(engine_->flights().Receive(batch_size_, results, interrupted));
}

void Pool::GetState(const Selection& selection, uint8_t* states,
                    InterruptCheck interrupted) {
  const Gate::Pass pass = Hold(selection, interrupted);
  engine_->flights().RequireIdle(selection);
  engine_->episodes().RequireSavable(selection);
  engine_->Save(selection, states, interrupted);
}

void Pool::SetState(const Selection& selection, const uint8_t* states,
                    size_t row_bytes, Results results,
                    InterruptCheck interrupted) {
  const Gate::Pass pass = Hold(selection, interrupted);
  engine_->episodes().CheckStates(selection, states, row_bytes);
  engine_->flights().Settle(selection, interrupted);
  engine_->flights().Drop(selection, nullptr);
  engine_->Load(selection, states, results, interrupted);
  SetLastBatch(selection);
}

void Pool::SetParams(const Selection& selection, const uint8_t* mask,
                     const ParamArray* arrays, InterruptCheck interrupted) {
  const Gate::Pass pass = Hold(selection, interrupted);
  engine_->episodes().CheckParams(selection, mask, arrays);
  // Steps that were sent before this call keep the old values.
  engine_->flights().Settle(selection, interrupted);
  engine_->SetParams(selection, mask, arrays, interrupted);
}

std::vector<double> Pool::ParamsOf(const Selection& selection) {
  const ParamTable& table = engine_->episodes().params();
  std::vector<double> values(selection.rows() * table.width());
  selection.ForEachRow([&](int32_t env, int32_t row) {
    std::copy_n(table.Row(env), table.width(),
                values.data() + row * table.width());
  });
  return values;
}

std::vector<double> Pool::GetParams(const Selection& selection,
                                    InterruptCheck interrupted) {
  const Gate::Pass pass = Hold(selection, interrupted);
  return ParamsOf(selection);
}

PoolImage Pool::TakeImage(InterruptCheck interrupted) {
  const Gate::Pass pass = WholePool(interrupted);
  engine_->flights().Settle(all_, interrupted);
  Selection started;
  for (int32_t env = 0; env < num_envs(); ++env) {
    if (engine_->episodes().WasReset(env)) started.Append(env, 1, num_envs());
  }
  engine_->episodes().RequireSavable(started);
  std::vector<uint8_t> states(started.rows() * StateFormat::RowBytesOf(*task_));
  engine_->Save(started, states.data(), interrupted);
  const Selection pending = engine_->flights().Finished();
  return {started.Ids(),  std::move(states),
          ParamsOf(all_), last_batch_.Ids(),
          pending.Ids(),  engine_->flights().Export(pending)};
}

void Pool::RestoreFlights(const Selection& last_batch, const Selection& pending,
                          const std::vector<uint8_t>& results) {
  const Gate::Pass pass = WholePool(nullptr);
  engine_->flights().RequireIdle(all_);
  engine_->flights().Import(pending, results);
  SetLastBatch(last_batch);
}

void Pool::SetEnvNumbers(std::vector<uint32_t> numbers) {
  const Gate::Pass pass = WholePool(nullptr);
  engine_->flights().Settle(all_, nullptr);
  engine_->episodes().seeder().SetEnvNumbers(std::move(numbers));
}

void Pool::Close() {
  if (InForkedChild() || !gate_.Close()) return;
  std::call_once(stopped_, [this] { engine_.reset(); });
}

std::shared_ptr<Pool> SharePool(std::unique_ptr<Pool> pool) {
  return {pool.release(), [](Pool* unused) {
            if (!unused->InForkedChild()) delete unused;
          }};
}

}  // namespace ep2
