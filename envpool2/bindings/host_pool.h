// A pool as Python calls it: NumPy arrays in and out, with the GIL released.
#ifndef ENVPOOL2_BINDINGS_HOST_POOL_H_
#define ENVPOOL2_BINDINGS_HOST_POOL_H_

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "envpool2/bindings/host_results.h"
#include "envpool2/bindings/python.h"
#include "envpool2/core/pool.h"

namespace ep2 {

// The facade converts and explains; these checks only keep memory safe.
void RequireFit(bool holds, const char* what);

class HostPool {
 public:
  template <typename T>
  using Input = py::array_t<T, py::array::c_style>;
  using Ids = std::optional<Input<int64_t>>;
  using Flags = std::optional<Input<uint8_t>>;
  // One seed of shape (4,), to which env numbers are added, or (rows, 4).
  using SeedWords = Input<uint32_t>;

  HostPool(std::shared_ptr<Task> task, const PoolSettings& settings,
           const SeedWords& first_seeds);

  const std::shared_ptr<Pool>& pool() const { return pool_; }

  py::tuple Reset(const Ids& ids, const Flags& mask,
                  const std::optional<SeedWords>& seeds, const Flags& has_seed,
                  const std::optional<std::vector<double>>& options);
  // The usual step. Returns None, having done nothing, unless `action` is one
  // array that needs no conversion.
  py::object TryStep(py::handle action);
  py::tuple Step(const py::list& actions, const Ids& ids);
  void AsyncReset(const std::optional<SeedWords>& seeds, const Flags& has_seed);
  void Send(const py::list& actions, const Ids& ids);
  py::tuple Recv();
  py::list LatestFailures();
  void Close();

  // These are in host_state.cc.
  py::array GetState(const Ids& ids);
  py::tuple SetState(const Input<uint8_t>& states, const Ids& ids,
                     const std::optional<SeedWords>& seeds,
                     const Flags& has_seed);
  // These two take arrays by the index of their field. The first fills them.
  void GetFields(const std::map<size_t, py::array>& values, const Ids& ids);
  py::tuple SetFields(const std::map<size_t, py::array>& values,
                      const Ids& ids);
  py::array Render(const Ids& ids);
  py::array GetParams(const Ids& ids);
  // Takes an array, or None, for each field.
  void SetParams(const std::vector<std::optional<Input<double>>>& values,
                 const Ids& ids);
  // The members of a PoolSnapshot, as flat arrays, or lists of them.
  py::dict TakeSnapshot();
  void MarkBroken(const Ids& ids);
  void RestoreQueue(const Ids& last_batch, const Ids& pending,
                    const std::vector<Input<uint8_t>>& results);

 private:
  struct BatchStorage;

  static Seeds SeedsOf(const std::optional<SeedWords>& words,
                       const Flags& has_seed, int32_t rows);
  Selection Select(const Ids& ids) const;
  ActionBatch Read(const py::list& actions, const Ids& ids,
                   BatchStorage& storage) const;
  py::tuple Run(const ActionBatch& batch);
  // The results as Python gets them, after the warning of a first failure.
  py::tuple Deliver(const HostResults& results);

  const std::shared_ptr<Pool> pool_;
  ResultFormat format_;
};

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_HOST_POOL_H_
