// One env's model: the shared one, but for the arrays that the env has changed.
#ifndef ENVPOOL2_SIM_MUJOCO_ENV_MODEL_H_
#define ENVPOOL2_SIM_MUJOCO_ENV_MODEL_H_

#include <mujoco/mujoco.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "envpool2/sim/mujoco/model_arrays.h"
#include "envpool2/sim/mujoco/params.h"

namespace ep2::physics {

// The arrays that the usual parameters change and a step reads, and "gravity".
std::vector<std::string> ArraysThatParamsChange();

class EnvModel {
 public:
  explicit EnvModel(const mjModel& shared) : shared_(shared) {}

  const mjModel& get() const { return own_ ? *own_ : shared_; }

  // The env's own copy of one array.
  template <typename T>
  T* Edit(T* mjModel::* array) {
    const auto* start = reinterpret_cast<const char*>(&shared_);
    const auto* member = reinterpret_cast<const char*>(&(shared_.*array));
    return static_cast<T*>(EditAt(member - start));
  }

  // Changes one array, and nothing that is derived from it.
  void Assign(const ModelArray& array, const double* values);

  // The memory that its own copies take.
  int64_t bytes() const;

  // At most, once it has parameters of its own.
  static int64_t BytesWithParams(const mjModel& shared, const Params& params);

  bool HasParams(const Params& params, const double* values) const;

  // Starts again from the shared model, so that the result depends on the
  // values alone: earlier edits are lost. Resets `scratch`. If it throws, the
  // model is the shared one.
  void SetParams(const Params& params, const double* values, mjData& scratch);

 private:
  struct Copy {
    size_t offset;  // in mjModel, of the array's pointer
    size_t bytes;
    std::unique_ptr<std::byte[]> values;
  };

  mjModel& Own();
  void* EditAt(size_t offset);
  void ShareWhatIsEqual();
  void UseShared();

  const mjModel& shared_;
  std::unique_ptr<mjModel> own_;
  std::vector<Copy> copies_;
};

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_ENV_MODEL_H_
