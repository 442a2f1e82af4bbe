#include "envpool2/envs/dmc/terrain.h"

#include <mujoco/mujoco.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <vector>

namespace ep2::dmc {
namespace {

// Turns samples into the coefficients of the cubic B-spline through them,
// mirrored at both ends, with a recursive filter in each direction.
void FitSpline(std::vector<double>& line) {
  constexpr double kPole = -0.26794919243112270647;  // sqrt(3) - 2
  const int last = line.size() - 1;
  for (double& value : line) value *= 6;
  double sum = 0, power = 1;
  for (int i = 0; i < 2 * last; ++i, power *= kPole) {
    sum += power * line[last - std::abs(last - i)];
  }
  line[0] = sum / (1 - power);
  for (int i = 1; i <= last; ++i) line[i] += kPole * line[i - 1];
  line[last] =
      (kPole * line[last - 1] + line[last]) * kPole / (kPole * kPole - 1);
  for (int i = last - 1; i >= 0; --i) line[i] = kPole * (line[i + 1] - line[i]);
}

double EvaluateSpline(const std::vector<double>& coefficients, double place) {
  const int last = coefficients.size() - 1, knot = static_cast<int>(place);
  const auto at = [&](int i) {
    return coefficients[last - std::abs(last - std::abs(i))];
  };
  const double t = place - knot, s = 1 - t;
  return (s * s * s * at(knot - 1) + (4 + 3 * t * t * (t - 2)) * at(knot) +
          (4 + 3 * s * s * (s - 2)) * at(knot + 1) + t * t * t * at(knot + 2)) /
         6;
}

// Stretches each row to `width`, and returns the transpose.
std::vector<double> StretchRows(const double* grid, int rows, int columns,
                                int width) {
  const double pace = (columns - 1.0) / (width - 1);
  std::vector<double> stretched(rows * width), line;
  for (int row = 0; row < rows; ++row) {
    line.assign(grid + row * columns, grid + (row + 1) * columns);
    FitSpline(line);
    for (int i = 0; i < width; ++i) {
      stretched[i * rows + row] = EvaluateSpline(line, i * pace);
    }
  }
  return stretched;
}

}  // namespace

void ShapeTerrain(const double* bumps, int bumps_per_side, float* heights,
                  int side) {
  const std::vector<double> wide =
      StretchRows(bumps, bumps_per_side, bumps_per_side, side);
  const std::vector<double> smooth =
      StretchRows(wide.data(), side, bumps_per_side, side);
  const double pace = 2.0 / (side - 1);
  for (int i = 0; i < side * side; ++i) {
    const double x = i % side * pace - 1, y = i / side * pace - 1;
    const double radius = std::clamp(std::sqrt(x * x + y * y), 0.04, 1.0);
    const double bowl = 0.5 - std::cos(2 * mjPI * radius) / 2;
    heights[i] = static_cast<float>(bowl * smooth[i]);
  }
}

}  // namespace ep2::dmc
