// A pool as Python calls it: NumPy arrays in and out, with the GIL released.
#ifndef ENVPOOL2_BINDINGS_HOST_POOL_H_
#define ENVPOOL2_BINDINGS_HOST_POOL_H_

#include <memory>
#include <optional>
#include <vector>

#include "envpool2/bindings/host_results.h"
#include "envpool2/bindings/python.h"
#include "envpool2/core/pool.h"

namespace ep2 {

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
  void AsyncReset();
  void Send(const py::list& actions, const Ids& ids);
  py::tuple Recv();
  void Close();

 private:
  struct OrderStorage;

  Selection Select(const Ids& ids) const;
  Orders Read(const py::list& actions, const Ids& ids,
              OrderStorage& storage) const;
  py::tuple Run(const Orders& orders);

  const std::shared_ptr<Pool> pool_;
  ResultFormat format_;
};

}  // namespace ep2

#endif  // ENVPOOL2_BINDINGS_HOST_POOL_H_
