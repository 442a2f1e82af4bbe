// The part of HostPool that saves, loads and sets parameters.
#include <utility>

#include "envpool2/bindings/host_pool.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

template <typename T>
py::array FlatCopy(const std::vector<T>& values) {
  return py::array_t<T>(values.size(), values.data());
}

}  // namespace

py::array HostPool::GetState(const Ids& ids) {
  const Selection selection = Select(ids);
  const size_t row_bytes = StateFormat::RowBytesOf(pool_->task());
  Block block(selection.rows() * row_bytes);
  auto* data = reinterpret_cast<uint8_t*>(block.data());
  WithoutGil([&] { pool_->GetState(selection, data, SignalHandlerRaised); });
  const py::capsule owner(new Block(std::move(block)), [](void* unused) {
    delete static_cast<Block*>(unused);
  });
  return py::array_t<uint8_t>(
      {static_cast<size_t>(selection.rows()), row_bytes}, data, owner);
}

py::tuple HostPool::SetState(const Input<uint8_t>& states, const Ids& ids) {
  const Selection selection = Select(ids);
  RequireFit(states.ndim() == 2 && states.shape(0) == selection.rows(),
             "the state");
  const uint8_t* data = states.data();
  const size_t row_bytes = states.shape(1);
  const HostResults results(format_, selection.rows());
  WithoutGil([&] {
    pool_->SetState(selection, data, row_bytes, results.results(),
                    SignalHandlerRaised);
  });
  return results.ToTuple();
}

py::array HostPool::GetParams(const Ids& ids) {
  const Selection selection = Select(ids);
  std::vector<double> values;
  WithoutGil(
      [&] { values = pool_->GetParams(selection, SignalHandlerRaised); });
  return FlatCopy(values);
}

void HostPool::SetParams(
    const std::vector<std::optional<Input<double>>>& values, const Ids& ids) {
  const Selection selection = Select(ids);
  std::vector<ParamArray> arrays;
  for (const ep2_field& field : pool_->task().spec().params) {
    const auto& given = values.at(arrays.size());
    RequireFit(!given || static_cast<size_t>(given->size()) ==
                             selection.rows() * RowItems(field),
               "a parameter");
    arrays.push_back({given ? given->data() : nullptr});
  }
  WithoutGil([&] {
    pool_->SetParams(selection, nullptr, arrays.data(), SignalHandlerRaised);
  });
}

py::dict HostPool::TakeSnapshot() {
  PoolSnapshot image;
  WithoutGil([&] { image = pool_->TakeSnapshot(SignalHandlerRaised); });
  py::dict arrays;
  arrays["started"] = FlatCopy(image.started);
  arrays["states"] = FlatCopy(image.states);
  arrays["params"] = FlatCopy(image.params);
  arrays["last_batch"] = FlatCopy(image.last_batch);
  arrays["pending"] = FlatCopy(image.pending);
  arrays["pending_results"] = FlatCopy(image.pending_results);
  return arrays;
}

void HostPool::RestoreQueue(const Ids& last_batch, const Ids& pending,
                            const Input<uint8_t>& results) {
  const Selection received = Select(last_batch), finished = Select(pending);
  const std::vector<uint8_t> bytes(results.data(),
                                   results.data() + results.size());
  WithoutGil([&] { pool_->RestoreQueue(received, finished, bytes); });
}

}  // namespace ep2
