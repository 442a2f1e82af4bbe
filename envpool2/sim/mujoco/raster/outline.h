// The part of the image that a box covers, so that the rest casts no rays at
// what is in the box.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_OUTLINE_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_OUTLINE_H_

#include <algorithm>

#include "envpool2/sim/mujoco/raster/camera.h"
#include "envpool2/sim/mujoco/raster/geometry.h"

namespace ep2::physics::raster {

// Pixels are drawn in blocks, and the image in strips that are one block high.
inline constexpr int kBlockWidth = 4, kBlockHeight = 2;

// Blocks of a strip, or strips of the image.
struct Span {
  bool empty() const { return begin >= end; }

  int begin = 0, end = 0;
};

inline Span Overlap(Span a, Span b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

class Outline {
 public:
  Outline(const Camera& camera, const Affine& pose, const Bounds& box);

  // None, if the box is out of sight.
  Span strips() const { return strips_; }

  // The least depth of a point of the box. It may be negative.
  float nearest() const { return nearest_; }

  Span BlocksIn(int strip) const {
    if (strip < strips_.begin || strip >= strips_.end) return {};
    float left = 0, right = blocks_across_;
    for (int i = 0; i < kMostEdges; ++i) {
      left = std::max(left, left_[i].start + left_[i].slope * strip);
      right = std::min(right, right_[i].start + right_[i].slope * strip);
    }
    if (!(left < right)) return {};
    return {static_cast<int>(left),
            std::min(static_cast<int>(right) + 1, blocks_across_)};
  }

 private:
  // Of a box's silhouette, on one side of it.
  static constexpr int kMostEdges = 5;

  // A limit in blocks, as a function of the strip.
  struct Edge {
    float start, slope;
  };

  void AddEdge(Vec3 line);

  int blocks_across_;
  Span strips_;
  float nearest_;
  Edge left_[kMostEdges], right_[kMostEdges];
  int left_count_ = 0, right_count_ = 0;
};

}  // namespace ep2::physics::raster

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_OUTLINE_H_
