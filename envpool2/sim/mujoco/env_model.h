// One env's model: the shared one, but for the arrays that the env has changed.
#ifndef ENVPOOL2_SIM_MUJOCO_ENV_MODEL_H_
#define ENVPOOL2_SIM_MUJOCO_ENV_MODEL_H_

#include <mujoco/mujoco.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "envpool2/spec.h"

namespace ep2::physics {

// Declares the per-env parameters, in the order that SetParams takes them.
void DeclareParams(Spec& spec, const mjModel& model);

// The arrays that SetParams changes and a step reads, and "gravity".
std::vector<std::string> ArraysThatParamsChange();

class EnvModel {
 public:
  explicit EnvModel(const mjModel& shared) : shared_(shared) {}

  const mjModel& get() const { return own_ ? *own_ : shared_; }

  // The env's own copy of one array.
  template <typename T>
  T* Edit(T* mjModel::* array) {
    if (!own_) own_ = std::make_unique<mjModel>(shared_);
    T*& values = (*own_).*array;
    if (values == shared_.*array) {
      values = static_cast<T*>(CopyOf(&(shared_.*array), values));
    }
    return values;
  }

  // The memory that its own copies take.
  int64_t bytes() const { return own_ ? sizeof(mjModel) + array_bytes_ : 0; }

  bool HasParams(const double* values) const;

  // Starts again from the shared model, so that the result depends on the
  // values alone: earlier edits are lost. Resets `scratch`. If it throws, the
  // model is the shared one.
  void SetParams(const double* values, mjData& scratch);

 private:
  // `member` is the address of the pointer `values` in the shared model.
  void* CopyOf(const void* member, const void* values);
  void UseShared();

  const mjModel& shared_;
  std::unique_ptr<mjModel> own_;
  std::vector<std::unique_ptr<std::byte[]>> arrays_;
  int64_t array_bytes_ = 0;
};

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_ENV_MODEL_H_
