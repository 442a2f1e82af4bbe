// The `low` and `high` reset options that most of this family shares.
#ifndef ENVPOOL2_ENVS_CLASSIC_CONTROL_START_RANGE_H_
#define ENVPOOL2_ENVS_CLASSIC_CONTROL_START_RANGE_H_

#include <cmath>
#include <stdexcept>
#include <string>

#include "envpool2/random.h"
#include "envpool2/simd.h"
#include "envpool2/spec.h"

namespace ep2 {

struct StartRange {
  StartRange(Spec& spec, double low, double high) {
    spec.ResetOption("low", low);
    spec.ResetOption("high", high);
  }

  static void CheckReset(const double* options) {
    const double low = options[0], high = options[1];
    if (low > high) {
      throw std::invalid_argument("low (" + std::to_string(low) +
                                  ") must not be above high (" +
                                  std::to_string(high) + ")");
    }
    if (!std::isfinite(high - low)) {
      throw std::invalid_argument("high - low must be finite");
    }
  }

  static Reals Draw(Pcg64& generator, const double* options) {
    return All(generator.Uniform(options[0], options[1]));
  }
};

}  // namespace ep2

#endif  // ENVPOOL2_ENVS_CLASSIC_CONTROL_START_RANGE_H_
