// A bounding volume hierarchy with eight children to a node.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_BVH_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_BVH_H_

#include <cstdint>
#include <vector>

#include "envpool2/sim/mujoco/raster/geometry.h"

namespace ep2::physics::raster {

// The children of a node, and the triangles of a leaf.
inline constexpr int kFanOut = 8;

struct Bvh {
  // Enough for 2**31 leaves: nodes are full, and so the tree is balanced.
  static constexpr int kMostDepth = 11;

  struct Node {
    float low[3][kFanOut], high[3][kFanOut];  // by axis and child
    int32_t children[kFanOut];                // a node, ~leaf, or 0 if unused
    int count;
  };

  // Sorts the items so that each run of `leaf_size` lies close together, and
  // makes those runs the leaves. Returns the items' indices in that order.
  std::vector<int32_t> Build(const std::vector<Vec3>& centres, int leaf_size);

  // Gives the nodes their bounds. It must follow Build, and may be repeated.
  void Fit(const std::vector<Bounds>& leaves);

  std::vector<Node> nodes;  // the root is first
  Bounds bounds;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_BVH_H_
