// Reads the keyword arguments of one version of a task.
#ifndef ENVPOOL2_ENVS_MUJOCO_OPTIONS_H_
#define ENVPOOL2_ENVS_MUJOCO_OPTIONS_H_

#include <algorithm>
#include <stdexcept>
#include <string>

#include "envpool2/sim/mujoco/model.h"
#include "envpool2/spec.h"

namespace ep2::mujoco {

struct Range {
  double low, high;

  bool Contains(double value) const { return low <= value && value <= high; }
  bool Surrounds(double value) const { return low < value && value < high; }
  // Clips.
  double operator()(double value) const {
    return std::min(std::max(value, low), high);
  }
};

class Options {
 public:
  Options(Spec& spec, int version) : spec_(spec), version_(version) {}

  // Version 4 is the exception. Any other has the ways of version 5.
  bool v5() const { return version_ != 4; }

  // For the options that came with version 5: version 4 keeps the default.
  Options SinceV5() const {
    Options options = *this;
    options.fixed_ = !v5();
    return options;
  }

  bool Bool(const char* name, bool value) const {
    return fixed_ ? value : spec_.BoolOption(name, value);
  }

  int Int(const char* name, int value, int64_t low, int64_t high) const {
    return fixed_ ? value : spec_.IntOption(name, value, low, high);
  }

  double Real(const char* name, double value) const {
    return fixed_ ? value : spec_.RealOption(name, value);
  }

  std::string Text(const char* name, const char* value) const {
    return fixed_ ? value : spec_.TextOption(name, value);
  }

  // The id of a body, which the user gives by its id or its name.
  int Body(const char* name, int id, const mjModel& model) const {
    if (!spec_.IsGivenAsText(name)) return Int(name, id, 0, model.nbody - 1);
    return physics::IdOf(model, mjOBJ_BODY, Text(name, ""));
  }

  Range Pair(const char* name, Range value) const {
    if (fixed_) return value;
    const auto ends = spec_.RealsOption(name, {value.low, value.high});
    value = {ends[0], ends[1]};
    if (value.low > value.high) {
      throw std::invalid_argument(std::string(name) +
                                  " must have its lower end first");
    }
    return value;
  }

  // How many of the first positions the observation leaves out.
  int HiddenPositions(int horizontal) const {
    return Bool("exclude_current_positions_from_observation", true) ? horizontal
                                                                    : 0;
  }

 private:
  Spec& spec_;
  int version_;
  bool fixed_ = false;
};

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_OPTIONS_H_
