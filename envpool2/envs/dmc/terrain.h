// The bumpy bowl that the quadruped escapes from.
#ifndef ENVPOOL2_ENVS_DMC_TERRAIN_H_
#define ENVPOOL2_ENVS_DMC_TERRAIN_H_

namespace ep2::dmc {

// Fills `side` by `side` heights: a bowl, times a square of `bumps_per_side`
// squared bumps enlarged as by scipy.ndimage.zoom.
void ShapeTerrain(const double* bumps, int bumps_per_side, float* heights,
                  int side);

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_TERRAIN_H_
