// The NumPy arrays of one host call. The pool writes straight into them.
#ifndef ENVPOOL2_BINDINGS_HOST_RESULTS_H_
#define ENVPOOL2_BINDINGS_HOST_RESULTS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "envpool2/bindings/python.h"
#include "envpool2/core/buffers.h"
#include "envpool2/core/pool.h"

namespace ep2 {

// What the results of all calls to one pool have in common.
class ResultFormat {
 public:
  explicit ResultFormat(const Pool& pool);
  ~ResultFormat() { Close(); }
  void Close() { cache_->Close(); }

 private:
  friend class HostResults;

  struct InfoKey {
    int column;
    py::str name, mask_name;
  };

  const ResultLayout& layout_;
  const int num_observed_;
  const bool observation_is_array_;
  std::vector<InfoKey> info_keys_;
  const std::shared_ptr<BlockCache> cache_;
};

class HostResults {
 public:
  HostResults(const ResultFormat& format, int32_t rows);

  Results results() const { return {data_.data(), false}; }

  // (obs, reward, terminated, truncated, info). A nested observation is a
  // list of its fields, and info[None] is the list of the final view's columns.
  py::tuple ToTuple() const;

 private:
  py::object Wrap(const ep2_field& field, int index) const;
  py::object ColumnArray(int column) const;
  py::list ColumnArrays(int first, int count) const;

  const ResultFormat& format_;
  const int32_t rows_;
  // For each column, then for each info key's mask.
  std::vector<void*> data_;
  std::vector<py::object> owners_;
};

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_HOST_RESULTS_H_
