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

}  // namespace

Terrain::Terrain(int bumps_per_side, int side)
    : bumps_per_side_(bumps_per_side) {
  const int last = bumps_per_side - 1;
  const auto mirrored = [last](int i) {
    return last - std::abs(last - std::abs(i));
  };
  for (int i = 0; i < side; ++i) {
    const double place = i * (static_cast<double>(last) / (side - 1));
    const int knot = static_cast<int>(place);
    const double t = place - knot, s = 1 - t;
    samples_.push_back({{mirrored(knot - 1), mirrored(knot), mirrored(knot + 1),
                         mirrored(knot + 2)},
                        {s * s * s, 4 + 3 * t * t * (t - 2),
                         4 + 3 * s * s * (s - 2), t * t * t}});
  }
  const double pace = 2.0 / (side - 1);
  for (int i = 0; i < side * side; ++i) {
    const double x = i % side * pace - 1, y = i / side * pace - 1;
    const double radius = std::clamp(std::sqrt(x * x + y * y), 0.04, 1.0);
    bowl_.push_back(0.5 - std::cos(2 * mjPI * radius) / 2);
  }
}

// Stretches each row from bumps to a whole side, and calls store(index, value)
// for each element of the transpose.
template <typename Store>
void Terrain::StretchRows(const double* grid, int rows, Store store) const {
  std::vector<double> line, coefficients(bumps_per_side_ * rows);  // transposed
  for (int row = 0; row < rows; ++row, grid += bumps_per_side_) {
    line.assign(grid, grid + bumps_per_side_);
    FitSpline(line);
    for (int i = 0; i < bumps_per_side_; ++i)
      coefficients[i * rows + row] = line[i];
  }
  for (size_t place = 0; place < samples_.size(); ++place) {
    const Sample sample = samples_[place];
    for (int row = 0; row < rows; ++row) {
      const auto term = [&](int i) {
        return sample.weights[i] * coefficients[sample.knots[i] * rows + row];
      };
      store(place * rows + row, (term(0) + term(1) + term(2) + term(3)) / 6);
    }
  }
}

void Terrain::Shape(const double* bumps, float* heights) const {
  std::vector<double> wide(bumps_per_side_ * samples_.size());
  StretchRows(bumps, bumps_per_side_,
              [&](size_t i, double value) { wide[i] = value; });
  StretchRows(wide.data(), samples_.size(), [&](size_t i, double value) {
    heights[i] = static_cast<float>(bowl_[i] * value);
  });
}

}  // namespace ep2::dmc
