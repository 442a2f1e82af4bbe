// The part of HostPool that saves, changes and draws states.
#include <pybind11/stl.h>

#include <utility>

#include "envpool2/bindings/host_pool.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

template <typename T>
py::array FlatCopy(const std::vector<T>& values) {
  return py::array_t<T>(values.size(), values.data());
}

FieldArrays FieldsOf(const Task& task,
                     const std::map<size_t, py::array>& values, size_t rows) {
  FieldArrays arrays;
  for (const auto& [index, array] : values) {
    const ep2_field& field = task.named_field(index).field;
    RequireFit(IsPlainArray(array) && DtypeOf(array) == field.dtype &&
                   static_cast<size_t>(array.size()) == rows * RowItems(field),
               "a field");
    arrays.push_back({index, const_cast<void*>(array.data()), field.dtype});
  }
  return arrays;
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

py::tuple HostPool::SetState(const Input<uint8_t>& states, const Ids& ids,
                             const std::optional<SeedWords>& seeds,
                             const Flags& has_seed) {
  const Selection selection = Select(ids);
  RequireFit(states.ndim() == 2 && states.shape(0) == selection.rows(),
             "the state");
  const uint8_t* data = states.data();
  const size_t row_bytes = states.shape(1);
  const Seeds given = SeedsOf(seeds, has_seed, selection.rows());
  const HostResults results(format_, selection.rows());
  WithoutGil([&] {
    pool_->SetState(selection, data, row_bytes, given, results.results(),
                    SignalHandlerRaised);
  });
  return results.ToTuple();
}

void HostPool::GetFields(const std::map<size_t, py::array>& values,
                         const Ids& ids) {
  const Selection selection = Select(ids);
  const FieldArrays arrays = FieldsOf(pool_->task(), values, selection.rows());
  WithoutGil([&] { pool_->GetFields(selection, arrays, SignalHandlerRaised); });
}

py::tuple HostPool::SetFields(const std::map<size_t, py::array>& values,
                              const Ids& ids) {
  const Selection selection = Select(ids);
  const FieldArrays arrays = FieldsOf(pool_->task(), values, selection.rows());
  const HostResults results(format_, selection.rows());
  WithoutGil([&] {
    pool_->SetFields(selection, nullptr, arrays, results.results(),
                     SignalHandlerRaised);
  });
  return results.ToTuple();
}

py::array HostPool::Render(const Ids& ids) {
  const Selection selection = Select(ids);
  const ep2_spec_extension& size = pool_->task().extension();
  py::array_t<uint8_t> frames(
      {selection.rows(), size.frame_height, size.frame_width, 3});
  uint8_t* data = frames.mutable_data();
  WithoutGil([&] { pool_->Render(selection, data, SignalHandlerRaised); });
  return frames;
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
  PoolSnapshot snapshot;
  WithoutGil([&] { snapshot = pool_->TakeSnapshot(SignalHandlerRaised); });
  py::dict arrays;
  arrays["started"] = FlatCopy(snapshot.started);
  arrays["states"] = FlatCopy(snapshot.states);
  arrays["broken"] = FlatCopy(snapshot.broken);
  arrays["broken_states"] = FlatCopy(snapshot.broken_states);
  arrays["params"] = FlatCopy(snapshot.params);
  arrays["last_batch"] = FlatCopy(snapshot.last_batch);
  arrays["pending"] = FlatCopy(snapshot.pending);
  py::list columns;
  for (const auto& column : snapshot.pending_results)
    columns.append(FlatCopy(column));
  arrays["pending_results"] = columns;
  return arrays;
}

void HostPool::MarkBroken(const Ids& ids) {
  const Selection selection = Select(ids);
  WithoutGil([&] { pool_->MarkBroken(selection); });
}

void HostPool::RestoreQueue(const Ids& last_batch, const Ids& pending,
                            const std::vector<Input<uint8_t>>& results) {
  const Selection received = Select(last_batch), finished = Select(pending);
  ColumnBytes bytes;
  for (const Input<uint8_t>& column : results) {
    bytes.emplace_back(column.data(), column.data() + column.size());
  }
  WithoutGil([&] { pool_->RestoreQueue(received, finished, bytes); });
}

}  // namespace ep2
