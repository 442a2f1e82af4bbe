// The walker's course: rolling grass, and pits, stumps and stairs if hardcore.
#ifndef ENVPOOL2_ENVS_BOX2D_TERRAIN_H_
#define ENVPOOL2_ENVS_BOX2D_TERRAIN_H_

#include "envpool2/envs/box2d/legged.h"

namespace ep2::box2d {

inline constexpr int kTerrainPoints = 200;
inline constexpr double kTerrainStep = 14 / kPixelsPerMetre;
inline constexpr double kTerrainHeight = kViewHeight / 4;
inline constexpr int kFlatStartPoints = 20;

void AddTerrain(Scene& scene, Generator& generator, bool hardcore);

}  // namespace ep2::box2d

#endif  // ENVPOOL2_ENVS_BOX2D_TERRAIN_H_
