// How a task declares its options, spaces and info, each in one place.
#ifndef ENVPOOL2_SPEC_H_
#define ENVPOOL2_SPEC_H_

#include <cmath>
#include <cstdint>
#include <deque>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/field.h"

namespace ep2 {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
// As a lower bound, it leaves out zero.
inline constexpr double kPositive = std::numeric_limits<double>::min();

// Reaches Python as a TypeError; any other exception as a ValueError.
struct WrongType : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

struct Space {
  ep2_dtype dtype;
  std::vector<int64_t> shape;
  std::vector<double> low;  // one value, or one per element
  std::vector<double> high;
  bool discrete;
};

inline Space Box(ep2_dtype dtype, std::vector<int64_t> shape,
                 std::vector<double> low = {-kInfinity},
                 std::vector<double> high = {kInfinity}) {
  return {dtype, std::move(shape), std::move(low), std::move(high), false};
}

// A float32 vector between -high and high.
inline Space SymmetricBox(std::vector<double> high) {
  std::vector<double> low;
  for (double bound : high) low.push_back(-bound);
  return Box(EP2_FLOAT32, {static_cast<int64_t>(high.size())}, low, high);
}

// int64 as an observation; as an action it arrives as int32.
inline Space Discrete(int32_t choices) {
  return {EP2_INT64, {}, {0}, {choices - 1.0}, true};
}

class Spec {
 public:
  explicit Spec(ep2_options given) : given_(given) {}
  Spec(const Spec&) = delete;
  Spec& operator=(const Spec&) = delete;

  // Each declares an option and returns the user's value, or the default.
  bool BoolOption(const char* name, bool value) {
    if (const ep2_option* given = Find(name)) {
      const bool zero_or_one = given->type == EP2_OPTION_INT &&
                               (given->integer == 0 || given->integer == 1);
      Expect(given->type == EP2_OPTION_BOOL || zero_or_one, name, "a bool");
      value = given->integer != 0;
    }
    options_.push_back({Keep(name), EP2_OPTION_BOOL, value, 0, nullptr});
    return value;
  }

  int64_t IntOption(const char* name, int64_t value, int64_t low,
                    int64_t high) {
    if (const ep2_option* given = Find(name)) {
      Expect(given->type == EP2_OPTION_INT, name, "an int");
      value = given->integer;
    }
    if (value < low || value > high) {
      throw std::invalid_argument(
          std::string(name) + " must be from " + std::to_string(low) + " to " +
          std::to_string(high) + ", got " + std::to_string(value));
    }
    options_.push_back({Keep(name), EP2_OPTION_INT, value, 0, nullptr});
    return value;
  }

  double RealOption(const char* name, double value) {
    value = LimitOption(name, value);
    if (std::isinf(value)) {
      throw std::invalid_argument(std::string(name) + " must be finite, got " +
                                  std::to_string(value));
    }
    return value;
  }

  // A real number that may be infinite.
  double LimitOption(const char* name, double value) {
    if (const ep2_option* given = Find(name)) {
      const bool is_int = given->type == EP2_OPTION_INT;
      Expect(is_int || given->type == EP2_OPTION_REAL, name, "a number");
      value = is_int ? static_cast<double>(given->integer) : given->real;
    }
    if (std::isnan(value)) {
      throw std::invalid_argument(std::string(name) +
                                  " must be a number, got nan");
    }
    options_.push_back({Keep(name), EP2_OPTION_REAL, 0, value, nullptr});
    return value;
  }

  std::string TextOption(const char* name, const char* value) {
    if (const ep2_option* given = Find(name)) {
      Expect(given->type == EP2_OPTION_TEXT, name, "a string");
      value = given->text;
    }
    options_.push_back({Keep(name), EP2_OPTION_TEXT, 0, 0, Keep(value)});
    return value;
  }

  // For an option that is either a name or a number.
  bool IsGivenAsText(const char* name) const {
    const ep2_option* given = Find(name);
    return given && given->type == EP2_OPTION_TEXT;
  }

  // A key of reset(options=...). Resets get the values in this order.
  void ResetOption(const char* name, double value) {
    reset_options_.push_back({Keep(name), EP2_OPTION_REAL, 0, value, nullptr});
  }

  void Observation(Space space, const char* path = "") {
    observation_.push_back(Field(std::move(space), path));
  }

  void Action(Space space, const char* path = "") {
    if (space.discrete) space.dtype = EP2_INT32;
    action_.push_back(Field(std::move(space), path));
  }

  void Info(const char* key, ep2_dtype dtype, std::vector<int64_t> shape = {}) {
    info_.push_back(Field(Box(dtype, std::move(shape)), key));
  }

  // Info that a step gives and a reset does not.
  void StepInfo(const char* key, ep2_dtype dtype,
                std::vector<int64_t> shape = {}) {
    Info(key, dtype, std::move(shape));
    info_.back().step_only = true;
  }

  // A constant that may differ by env, with its default for each element.
  void Param(const char* name, std::vector<int64_t> shape,
             const std::vector<double>& defaults, double low = -kInfinity,
             double high = kInfinity) {
    ParamIn(name, Box(EP2_FLOAT64, std::move(shape), {low}, {high}), defaults);
  }

  // The same, with bounds that may differ by element.
  void ParamIn(const char* name, Space space,
               const std::vector<double>& defaults) {
    space.dtype = EP2_FLOAT64;
    params_.push_back(Field(std::move(space), name));
    if (defaults.size() != RowItems(params_.back())) {
      throw std::invalid_argument(
          "a parameter's defaults do not fit its shape");
    }
    param_defaults_.insert(param_defaults_.end(), defaults.begin(),
                           defaults.end());
  }

  // The task has snapshots, of this size.
  void StateBytes(int64_t bytes) { view_.state_bytes = bytes; }

  // The reward is clipped or scaled, and the return sums the raw one.
  void ShapesReward() { view_.shapes_reward = true; }

  // All steps take about equally long, so async steps can be done in bulk.
  void SteadyCost() { view_.steady_cost = true; }

  // Other processes simulate, and spread a tile's work by themselves.
  void Remote() { view_.remote = true; }

  void AddBytesPerEnv(int64_t bytes) { view_.bytes_per_env += bytes; }

  // Ends the declarations. The result lives as long as this object.
  const ep2_spec* Finish(void* config) {
    given_ = {};
    view_.options = {options_.data(), Count(options_)};
    view_.reset_options = {reset_options_.data(), Count(reset_options_)};
    view_.observation = {observation_.data(), Count(observation_)};
    view_.action = {action_.data(), Count(action_)};
    view_.info = {info_.data(), Count(info_)};
    view_.params = {params_.data(), Count(params_)};
    view_.param_defaults = param_defaults_.data();
    view_.config = config;
    return &view_;
  }

 private:
  template <typename T>
  static int32_t Count(const std::vector<T>& items) {
    return static_cast<int32_t>(items.size());
  }

  static void Expect(bool holds, const char* name, const char* kind) {
    if (!holds) throw WrongType(std::string(name) + " must be " + kind);
  }

  const ep2_option* Find(const std::string& name) const {
    for (const ep2_option& option : given_) {
      if (name == option.name) return &option;
    }
    return nullptr;
  }

  const char* Keep(const char* text) {
    return texts_.emplace_back(text).c_str();
  }

  ep2_field Field(Space declared, const char* path) {
    const Space& space = spaces_.emplace_back(std::move(declared));
    if (space.shape.size() > EP2_MAX_RANK) {
      throw std::invalid_argument("a field has too many axes");
    }
    ep2_field field{};
    field.path = Keep(path);
    field.dtype = space.dtype;
    for (int64_t extent : space.shape) field.shape[field.rank++] = extent;
    const size_t bounds = space.low.size();
    if (space.high.size() != bounds ||
        (bounds != 1 && bounds != RowItems(field))) {
      throw std::invalid_argument("a field's bounds do not fit its shape");
    }
    field.low = space.low.data();
    field.high = space.high.data();
    field.num_bounds = static_cast<int64_t>(bounds);
    field.discrete = space.discrete;
    return field;
  }

  ep2_options given_;
  ep2_spec view_{};
  std::vector<ep2_option> options_, reset_options_;
  std::vector<ep2_field> observation_, action_, info_, params_;
  std::vector<double> param_defaults_;
  // Deques, because the ABI structs point into their elements.
  std::deque<std::string> texts_;
  std::deque<Space> spaces_;
};

}  // namespace ep2

#endif  // ENVPOOL2_SPEC_H_
