// The real-valued arrays of mjModel, and the real members of its options.
#ifndef ENVPOOL2_SIM_MUJOCO_MODEL_ARRAYS_H_
#define ENVPOOL2_SIM_MUJOCO_MODEL_ARRAYS_H_

#include <mujoco/mujoco.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ep2::physics {

struct ModelArray {
  const void* In(const mjModel& model) const;
  double At(const mjModel& model, int64_t item) const;
  // Whether Fill would change no bit.
  bool Holds(const mjModel& model, const double* values) const;
  void Fill(void* array, const double* values) const;

  const char* name;            // "body_mass", or "gravity" for opt.gravity
  std::vector<int64_t> shape;  // as in MuJoCo's Python bindings
  int64_t items;
  bool is_float;   // and not mjtNum
  bool is_option;  // and lies in mjModel itself
  size_t offset;   // in mjModel, of the pointer or else of the values
};

std::optional<ModelArray> ModelArrayNamed(const mjModel& model,
                                          const std::string& name);

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_MODEL_ARRAYS_H_
