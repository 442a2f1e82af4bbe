#include "envpool2/bindings/host_results.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

namespace ep2 {
namespace {

// Larger arrays get a block each, so that keeping the rewards of a step does
// not keep its observations.
constexpr size_t kLargestShared = 512;

// Enough for a caller that holds on to the step before.
constexpr size_t kCachedCalls = 2;

constexpr int kFirstObserved = kFirstViewColumn + kFirstFieldInView;

struct Loan {
  Block block;
  std::shared_ptr<BlockCache> cache;
};

// The Python object that arrays name as their base.
py::object Lend(const std::shared_ptr<BlockCache>& cache, size_t bytes,
                std::byte** data) {
  auto loan = std::make_unique<Loan>(Loan{cache->Take(bytes), cache});
  *data = loan->block.data();
  PyObject* owner = PyCapsule_New(loan.get(), nullptr, [](PyObject* capsule) {
    const std::unique_ptr<Loan> ended(
        static_cast<Loan*>(PyCapsule_GetPointer(capsule, nullptr)));
    ended->cache->GiveBack(std::move(ended->block));
  });
  if (!owner) throw py::error_already_set();
  loan.release();
  return py::reinterpret_steal<py::object>(owner);
}

}  // namespace

ResultFormat::ResultFormat(const Pool& pool)
    : layout_(pool.layout()),
      num_observed_(pool.task().spec().observation.count),
      observation_is_array_(!*pool.task().spec().observation.items[0].path),
      cache_(std::make_shared<BlockCache>(kCachedCalls * 2 *
                                          layout_.columns().size())) {
  for (int column = kEnvId; column < layout_.final_view(); ++column) {
    if (column >= kFirstObserved && column < kFirstObserved + num_observed_) {
      continue;
    }
    const std::string name = layout_.columns()[column].field.path;
    info_keys_.push_back({column, py::str(name), py::str("_" + name)});
  }
}

HostResults::HostResults(const ResultFormat& format, int32_t rows)
    : format_(format), rows_(rows) {
  const std::vector<ResultColumn>& columns = format.layout_.columns();
  const size_t count = columns.size() + format.info_keys_.size();
  const auto bytes_of = [&](size_t i) {
    const size_t row_bytes = i < columns.size() ? columns[i].wide_bytes : 1;
    return Aligned(std::max<size_t>(row_bytes * rows, 1));
  };
  size_t shared_bytes = 0;
  for (size_t i = 0; i < count; ++i) {
    if (bytes_of(i) <= kLargestShared) shared_bytes += bytes_of(i);
  }
  std::byte* shared = nullptr;
  py::object shared_owner;
  if (shared_bytes) shared_owner = Lend(format.cache_, shared_bytes, &shared);

  data_.reserve(count);
  owners_.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    std::byte* data = shared;
    if (bytes_of(i) <= kLargestShared) {
      owners_.push_back(shared_owner);
      shared += bytes_of(i);
    } else {
      owners_.push_back(Lend(format.cache_, bytes_of(i), &data));
    }
    data_.push_back(data);
    if (i >= columns.size()) std::memset(data, 1, rows);
  }
}

// Goes to NumPy directly: py::array's constructor would double a small step.
py::object HostResults::Wrap(const ep2_field& field, int index) const {
  using Api = py::detail::npy_api;
  const Api& api = Api::get();
  Py_intptr_t shape[1 + EP2_MAX_RANK] = {rows_};
  std::copy_n(field.shape, field.rank, shape + 1);
  auto array = py::reinterpret_steal<py::object>(api.PyArray_NewFromDescr_(
      api.PyArray_Type_, NumpyDtype(field.dtype).inc_ref().ptr(),
      1 + field.rank, shape, nullptr, data_[index], Api::NPY_ARRAY_WRITEABLE_,
      nullptr));
  if (!array ||
      api.PyArray_SetBaseObject_(array.ptr(), owners_[index].inc_ref().ptr())) {
    throw py::error_already_set();
  }
  return array;
}

py::object HostResults::ColumnArray(int column) const {
  return Wrap(format_.layout_.columns()[column].field, column);
}

py::list HostResults::ColumnArrays(int first, int count) const {
  py::list arrays;
  for (int i = 0; i < count; ++i) arrays.append(ColumnArray(first + i));
  return arrays;
}

py::tuple HostResults::ToTuple() const {
  const ResultLayout& layout = format_.layout_;
  ep2_field flag{};
  flag.dtype = EP2_BOOL;
  py::dict info;
  int mask_index = static_cast<int>(layout.columns().size());
  for (const ResultFormat::InfoKey& key : format_.info_keys_) {
    info[key.name] = ColumnArray(key.column);
    info[key.mask_name] = Wrap(flag, mask_index++);
  }
  if (layout.autoreset() == Autoreset::kSameStep) {
    info[py::none()] = ColumnArrays(layout.final_view(), layout.view_size());
  }
  py::object observation =
      format_.observation_is_array_
          ? ColumnArray(kFirstObserved)
          : py::object(ColumnArrays(kFirstObserved, format_.num_observed_));
  return py::make_tuple(std::move(observation), ColumnArray(kReward),
                        ColumnArray(kTerminated), ColumnArray(kTruncated),
                        std::move(info));
}

}  // namespace ep2
