#include "envpool2/core/pool.h"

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
  const Selection& held = is_async() ? all_ : selection;
  const Gate::Pass pass(gate_, held.lowest(), held.past_highest(), interrupted);
  if (request.options) task_->CheckResetOptions(*request.options);
  engine_->flights().Settle(selection, interrupted);
  engine_->episodes().RequireResettable(selection, request.mask);
  engine_->flights().Drop(selection, request.mask);
  engine_->Reset(selection, request, results, interrupted);
  SetLastBatch(selection);
}

void Pool::Step(const Orders& orders, const uint8_t* mask, Results results,
                InterruptCheck interrupted) {
  const Selection& held =
      orders.selection && !is_async() ? *orders.selection : all_;
  const Gate::Pass pass(gate_, held.lowest(), held.past_highest(), interrupted);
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
