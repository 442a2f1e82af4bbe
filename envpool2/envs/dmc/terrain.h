// The bumpy bowl that the quadruped escapes from.
#ifndef ENVPOOL2_ENVS_DMC_TERRAIN_H_
#define ENVPOOL2_ENVS_DMC_TERRAIN_H_

#include <vector>

namespace ep2::dmc {

// Holds what all terrains of one size share, since a large pool shapes each
// env's anew for every step.
class Terrain {
 public:
  Terrain(int bumps_per_side, int side);

  // Fills `side` by `side` heights: a bowl, times a square of `bumps_per_side`
  // squared bumps enlarged as by scipy.ndimage.zoom.
  void Shape(const double* bumps, float* heights) const;

 private:
  // Six times the spline at one place is a weighted sum of four coefficients.
  struct Sample {
    int knots[4];
    double weights[4];
  };

  template <typename Store>
  void StretchRows(const double* grid, int rows, Store store) const;

  const int bumps_per_side_;
  std::vector<Sample> samples_;  // along one side
  std::vector<double> bowl_;
};

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_TERRAIN_H_
