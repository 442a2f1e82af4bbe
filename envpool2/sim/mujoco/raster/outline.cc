#include "envpool2/sim/mujoco/raster/outline.h"

#include <cmath>

namespace ep2::physics::raster {
namespace {

// NaN gives 0.
int ClampedToInt(float value, int most) {
  return value > 0 ? static_cast<int>(std::min<float>(value, most)) : 0;
}

}  // namespace

// The silhouette is made of the edges between a face that the camera sees and
// one that it does not. In homogeneous coordinates each gives a line in the
// image, even if it reaches behind the camera, so nothing needs to be clipped.
Outline::Outline(const Camera& camera, const Affine& pose, const Bounds& box)
    : blocks_across_((camera.width + kBlockWidth - 1) / kBlockWidth) {
  const Vec3 half = box.half_size();
  const Affine& eye = camera.pose;
  // From the cube between -1 and 1 to the camera's space, and to the image.
  const Affine seen{eye.LocalDirection(pose.x * half.x),
                    eye.LocalDirection(pose.y * half.y),
                    eye.LocalDirection(pose.z * half.z),
                    eye.LocalPoint(pose.Point(box.centre()))};
  const Affine image = camera.Projection().After(seen);

  const float reach =
      std::abs(seen.x.z) + std::abs(seen.y.z) + std::abs(seen.z.z);
  nearest_ = seen.origin.z - reach;
  if (!(nearest_ < camera.far && seen.origin.z + reach > camera.near)) return;

  Bounds covered = Bounds::Around({kFar, kFar, 0});
  if (camera.is_orthographic || nearest_ > camera.near) {
    covered = {};
    for (int i = 0; i < 8; ++i) {
      const Vec3 corner = image.Point(Bounds::Around({1, 1, 1}).Corner(i));
      covered.Add(corner * (1 / corner.z));
    }
  }
  if (!(covered.high.x > 0 && covered.low.x < camera.width)) return;
  const int strips = (camera.height + kBlockHeight - 1) / kBlockHeight;
  strips_ = {ClampedToInt(covered.low.y / kBlockHeight, strips),
             ClampedToInt(covered.high.y / kBlockHeight + 1, strips)};

  std::fill_n(left_, kMostEdges, Edge{-kFar, 0});
  std::fill_n(right_, kMostEdges, Edge{kFar, 0});
  const Vec3 viewer = camera.is_orthographic
                          ? pose.LocalDirection(eye.z) * -1e30f
                          : pose.LocalPoint(eye.origin) - box.centre();
  const Vec3 axes[3] = {image.x, image.y, image.z};
  for (int along = 0; along < 3; ++along) {
    const int a = (along + 1) % 3, b = (along + 2) % 3;
    for (int i = 0; i < 4; ++i) {
      const float side_a = i & 1 ? 1 : -1, side_b = i & 2 ? 1 : -1;
      const bool sees_a = side_a * viewer[a] > half[a];
      const bool sees_b = side_b * viewer[b] > half[b];
      if (sees_a == sees_b) continue;
      const Vec3 outward = axes[a] * side_a + axes[b] * side_b;
      const Vec3 line = Cross(image.origin + outward, axes[along]);
      const float outside = Dot(line, outward);
      if (outside != 0) AddEdge(outside < 0 ? line : -line);
    }
  }
}

// The inside is where line.x * x + line.y * y + line.z >= 0. An edge that is
// left out only makes the outline larger.
void Outline::AddEdge(Vec3 line) {
  constexpr float kFlattest = 1e-3f;
  // A level edge is tilted, and moved outwards by as much as that changes it.
  const float least = kFlattest * std::abs(line.y);
  if (std::abs(line.x) < least) {
    line.z += least * blocks_across_ * kBlockWidth;
    line.x = least;
  }
  const float per_block = -1 / (line.x * kBlockWidth);
  const float strip_rise = line.y * kBlockHeight;
  const Edge edge{(line.z + std::max(strip_rise, 0.0f)) * per_block,
                  strip_rise * per_block};
  if (!std::isfinite(edge.start + edge.slope)) return;
  if (line.x > 0 && left_count_ < kMostEdges) left_[left_count_++] = edge;
  if (line.x < 0 && right_count_ < kMostEdges) right_[right_count_++] = edge;
}

}  // namespace ep2::physics::raster
