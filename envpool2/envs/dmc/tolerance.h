// The suite's soft indicator, from which all its rewards are built.
#ifndef ENVPOOL2_ENVS_DMC_TOLERANCE_H_
#define ENVPOOL2_ENVS_DMC_TOLERANCE_H_

#include <algorithm>
#include <cmath>

#include "envpool2/spec.h"

namespace ep2::dmc {

enum class Falloff { kGaussian, kLinear, kQuadratic, kLongTail, kReciprocal };

// 1 from `low` to `high`, and `at_margin` at a distance of `margin` outside.
struct Tolerance {
  double low, high;
  double margin = 0;
  Falloff falloff = Falloff::kGaussian;
  double at_margin = 0.1;

  double operator()(double value) const {
    if (low <= value && value <= high) return 1;
    if (margin == 0) return 0;
    const double x = (value < low ? low - value : value - high) / margin;
    switch (falloff) {
      case Falloff::kGaussian:
        return std::pow(at_margin, x * x);
      case Falloff::kLinear:
        return std::max(0.0, 1 - (1 - at_margin) * x);
      case Falloff::kQuadratic:
        return std::max(0.0, 1 - (1 - at_margin) * x * x);
      case Falloff::kLongTail:
        return 1 / (1 + (1 / at_margin - 1) * x * x);
      default:
        return 1 / (1 + (1 / at_margin - 1) * x);
    }
  }

  double Mean(const double* values, int count) const {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum += (*this)(values[i]);
    return sum / count;
  }
};

// Rises in a straight line until `goal`, and stays at 1.
inline Tolerance Ramp(double goal, double margin, double at_margin = 0) {
  return {goal, kInfinity, margin, Falloff::kLinear, at_margin};
}

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_TOLERANCE_H_
