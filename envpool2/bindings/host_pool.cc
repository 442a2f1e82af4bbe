#include "envpool2/bindings/host_pool.h"

#include <pybind11/stl.h>

#include <algorithm>
#include <utility>

#include "envpool2/core/error.h"

namespace ep2 {
namespace {

const uint8_t* FlagsOf(const HostPool::Flags& flags, int32_t rows) {
  if (!flags) return nullptr;
  RequireFit(flags->size() == rows, "a mask");
  return flags->data();
}

std::optional<ActionArray> AsAction(py::handle object, const ep2_field& field,
                                    py::ssize_t rows) {
  if (!IsPlainArray(object)) return std::nullopt;
  const auto array = py::reinterpret_borrow<py::array>(object);
  const std::optional<ep2_dtype> dtype = DtypeOf(array);
  const bool fits =
      (field.discrete ? dtype == EP2_INT32 || dtype == EP2_INT64
                      : dtype == EP2_FLOAT32 || dtype == EP2_FLOAT64) &&
      array.ndim() == 1 + field.rank && array.shape()[0] == rows &&
      std::equal(field.shape, field.shape + field.rank, array.shape() + 1);
  if (!fits) return std::nullopt;
  return ActionArray{array.data(), *dtype};
}

}  // namespace

void RequireFit(bool holds, const char* what) {
  if (!holds) Throw(Fault::kValue, what, " has the wrong shape or dtype");
}

struct HostPool::BatchStorage {
  Selection selection;
  std::vector<ActionArray> actions;
};

HostPool::HostPool(std::shared_ptr<Task> task, const PoolSettings& settings,
                   const SeedWords& first_seeds)
    : pool_([&] {
        const Seeds seeds =
            SeedsOf(first_seeds, std::nullopt, settings.num_envs);
        std::unique_ptr<Pool> pool;
        WithoutGil(
            [&] { pool = std::make_unique<Pool>(task, settings, seeds); });
        return SharePool(std::move(pool));
      }()),
      format_(*pool_) {}

Seeds HostPool::SeedsOf(const std::optional<SeedWords>& words,
                        const Flags& has_seed, int32_t rows) {
  if (!words) return {};
  Seeds seeds;
  seeds.values = reinterpret_cast<const ep2_seed*>(words->data());
  seeds.given = FlagsOf(has_seed, rows);
  seeds.shared = seeds.plus_env_number = words->ndim() == 1;
  RequireFit(words->size() == 4 * (seeds.shared ? 1 : int64_t{rows}), "seed");
  return seeds;
}

Selection HostPool::Select(const Ids& ids) const {
  if (!ids) return pool_->all();
  return Selection::Of(ids->data(), ids->size(), pool_->num_envs());
}

ActionBatch HostPool::Read(const py::list& actions, const Ids& ids,
                           BatchStorage& storage) const {
  if (ids) storage.selection = Select(ids);
  const int32_t rows = ids ? storage.selection.rows() : pool_->default_rows();
  const ep2_fields fields = pool_->task().spec().action;
  for (int i = 0; i < fields.count; ++i) {
    const auto action = AsAction(actions[i], fields.items[i], rows);
    RequireFit(action.has_value(), "the action");
    storage.actions.push_back(*action);
  }
  return {ids ? &storage.selection : nullptr, rows, storage.actions.data()};
}

py::tuple HostPool::Deliver(const HostResults& results) {
  const std::optional<std::string> warning = pool_->failure_log().TakeWarning();
  // Level 1 is the method of PoolEnv, so this names the user's line.
  if (warning && Warn(*warning, /*stack_level=*/2) < 0)
    throw py::error_already_set();
  return results.ToTuple();
}

py::list HostPool::LatestFailures() {
  // The log outlasts close, but its mutex is of no use after a fork.
  if (pool_->InForkedChild()) pool_->RequireOpen();
  py::list pairs;
  for (const Failure& failure : pool_->failure_log().Latest()) {
    pairs.append(py::make_tuple(failure.env, DecodeMessage(failure.message)));
  }
  return pairs;
}

py::tuple HostPool::Reset(const Ids& ids, const Flags& mask,
                          const std::optional<SeedWords>& seeds,
                          const Flags& has_seed,
                          const std::optional<std::vector<double>>& options) {
  const Selection selection = Select(ids);
  ResetRequest request;
  request.mask = FlagsOf(mask, selection.rows());
  request.seeds = SeedsOf(seeds, has_seed, selection.rows());
  request.options = options ? &*options : nullptr;
  const HostResults results(format_, selection.rows());
  WithoutGil([&] {
    pool_->Reset(selection, request, results.results(), SignalHandlerRaised);
  });
  return Deliver(results);
}

py::tuple HostPool::Run(const ActionBatch& batch) {
  const HostResults results(
      format_, pool_->is_async() ? pool_->batch_size() : batch.rows);
  WithoutGil([&] {
    pool_->Step(batch, nullptr, results.results(), SignalHandlerRaised);
  });
  return Deliver(results);
}

py::object HostPool::TryStep(py::handle action) {
  const ep2_field& field = pool_->task().spec().action.items[0];
  if (*field.path) return py::none();
  const int32_t rows = pool_->default_rows();
  const std::optional<ActionArray> array = AsAction(action, field, rows);
  if (!array) return py::none();
  return Run({nullptr, rows, &*array});
}

py::tuple HostPool::Step(const py::list& actions, const Ids& ids) {
  BatchStorage storage;
  return Run(Read(actions, ids, storage));
}

void HostPool::AsyncReset(const std::optional<SeedWords>& seeds,
                          const Flags& has_seed) {
  const Seeds given = SeedsOf(seeds, has_seed, pool_->num_envs());
  WithoutGil([&] { pool_->AsyncReset(SignalHandlerRaised, given); });
}

void HostPool::Send(const py::list& actions, const Ids& ids) {
  BatchStorage storage;
  const ActionBatch batch = Read(actions, ids, storage);
  WithoutGil([&] { pool_->Send(batch, SignalHandlerRaised); });
}

py::tuple HostPool::Recv() {
  const HostResults results(format_, pool_->batch_size());
  WithoutGil([&] { pool_->Recv(results.results(), SignalHandlerRaised); });
  return Deliver(results);
}

void HostPool::Close() {
  WithoutGil([this] { pool_->Close(); });
  format_.Close();
}

void BindPool(py::module_& module) {
  module.attr("MAX_ENVS") = kMaxEnvs;
  module.attr("MAX_THREADS") = kMaxThreads;
  py::class_<HostPool>(module, "Pool")
      .def(py::init([](std::shared_ptr<Task> task, int32_t num_envs,
                       int32_t batch_size, int num_threads,
                       std::vector<int> cpus, int32_t max_episode_steps,
                       Autoreset autoreset, uint64_t options_digest,
                       std::vector<uint64_t> format_1_digests, OnError on_error,
                       const HostPool::SeedWords& seeds) {
        const PoolSettings settings{
            num_envs,          batch_size,
            num_threads,       std::move(cpus),
            max_episode_steps, autoreset,
            options_digest,    std::move(format_1_digests),
            on_error};
        return std::make_unique<HostPool>(std::move(task), settings, seeds);
      }))
      .def("reset", &HostPool::Reset)
      .def("try_step", &HostPool::TryStep)
      .def("step", &HostPool::Step)
      .def("async_reset", &HostPool::AsyncReset, py::arg("seeds") = py::none(),
           py::arg("has_seed") = py::none())
      .def("send", &HostPool::Send)
      .def("recv", &HostPool::Recv)
      .def("failures", &HostPool::LatestFailures)
      .def("close", &HostPool::Close)
      .def("get_state", &HostPool::GetState)
      .def("set_state", &HostPool::SetState)
      .def("get_fields", &HostPool::GetFields)
      .def("set_fields", &HostPool::SetFields)
      .def("render", &HostPool::Render)
      .def("get_params", &HostPool::GetParams)
      .def("set_params", &HostPool::SetParams)
      .def("take_snapshot", &HostPool::TakeSnapshot)
      .def("mark_broken", &HostPool::MarkBroken)
      .def("restore_queue", &HostPool::RestoreQueue)
      .def("default_rows",
           [](HostPool& self) { return self.pool()->default_rows(); })
      .def("require_open", [](HostPool& self) { self.pool()->RequireOpen(); })
      .def(
          "set_env_numbers", [](HostPool& self, std::vector<uint32_t> numbers) {
            WithoutGil([&] { self.pool()->SetEnvNumbers(std::move(numbers)); });
          });
}

}  // namespace ep2
