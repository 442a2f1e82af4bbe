// Finds the triangles that a bundle of rays hits.
//
// The bundle goes down the tree as one beam, which is tested against a node's
// eight children at once. At a leaf, only the rays that meet its box go on.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_TRAVERSAL_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_TRAVERSAL_H_

#include "envpool2/sim/mujoco/raster/kernel/leaves.h"

namespace ep2::physics::raster::EP2_KERNEL {

// At any t >= 0, the bundle's rays are within a box whose six sides move at
// constant speeds. Each side gives a first or a last t for meeting other boxes.
class Beam {
 public:
  EP2_ALWAYS_INLINE Beam(const Bundle& bundle, int groups) {
    for (int axis = 0; axis < 3; ++axis) {
      Floats origin[2] = {-kFar, -kFar}, speed[2] = {-kFar, -kFar};
      for (int i = 0; i < groups; ++i) {
        const Mask is_used = bundle.near[i] < Load(bundle.far[i]);
        const Floats o = Along(bundle.rays[i].origin, axis);
        const Floats d = Along(bundle.rays[i].direction, axis);
        for (int side = 0; side < 2; ++side) {
          origin[side] =
              Max(Where(is_used, side ? -o : o, -kFar), origin[side]);
          speed[side] = Max(Where(is_used, side ? -d : d, -kFar), speed[side]);
        }
      }
      for (int side = 0; side < 2; ++side) {
        const float sign = side ? -1 : 1;
        const float outward = Greatest(~0, speed[side]);
        const bool opens = outward >= 0;
        sides_[axis][side] = {
            sign * Greatest(~0, origin[side]),
            sign / (opens ? std::max(outward, 1e-20f) : outward),
            opens ? kFar : -kFar};
      }
    }
  }

  // The children that it meets before `far`, and the t at which it first does.
  EP2_ALWAYS_INLINE Mask Meet(const Bvh::Node& node, float far,
                              Floats& first) const {
    Floats last = far;
    first = 0.0f;
    for (int axis = 0; axis < 3; ++axis) {
      for (int side = 0; side < 2; ++side) {
        const Side& own = sides_[axis][side];
        const Floats wall = Load(side ? node.high[axis] : node.low[axis]);
        const Floats t = (wall - own.start) * own.slowness;
        first = Max(Min(t, own.role), first);
        last = Min(Max(t, own.role), last);
      }
    }
    return (first <= last * kSlack) & ~(Load(node.children) == 0);
  }

  // Keeps rounding from losing a box that is flat.
  static constexpr float kSlack = 1.00001f;

 private:
  struct Side {
    float start, slowness;
    float role;  // kFar if it gives a first t, and -kFar if a last
  };

  EP2_ALWAYS_INLINE static Floats Along(const Vectors& v, int axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
  }

  Side sides_[3][2];  // the high one first
};

EP2_ALWAYS_INLINE float FarthestOf(const Bundle& bundle, int groups) {
  Floats far = -kFar;
  for (int i = 0; i < groups; ++i) far = Max(Load(bundle.far[i]), far);
  return Greatest(~0, far);
}

// `slowness` has the reciprocals of the rays' directions.
template <int groups>
EP2_ALWAYS_INLINE RayBits RaysThatMeet(const Bvh::Node& node, int child,
                                       const Bundle& bundle,
                                       const Vectors (&slowness)[groups]) {
  const Vectors low =
      Vec3{node.low[0][child], node.low[1][child], node.low[2][child]};
  const Vectors high =
      Vec3{node.high[0][child], node.high[1][child], node.high[2][child]};
  RayBits met = 0;
  for (int i = 0; i < groups; ++i) {
    const Vectors a = (low - bundle.rays[i].origin) * slowness[i];
    const Vectors b = (high - bundle.rays[i].origin) * slowness[i];
    const Floats in = Max(
        Min(a.x, b.x), Max(Min(a.y, b.y), Max(Min(a.z, b.z), bundle.near[i])));
    const Floats out =
        Min(Max(a.x, b.x),
            Min(Max(a.y, b.y), Min(Max(a.z, b.z), Load(bundle.far[i]))));
    met |= static_cast<RayBits>(LaneBits(in <= out * Beam::kSlack))
           << (i * kLanes);
  }
  return met;
}

// `children` has a bit for each leaf to test. All boxes are tested before any
// triangle, since a branch between the two would be mispredicted often.
template <Query query>
EP2_ALWAYS_INLINE void HitLeaves(const Triangles& triangles,
                                 const Bvh::Node& node, int children,
                                 const Vectors (&slowness)[GroupsOf(query)],
                                 Bundle& bundle) {
  struct {
    int32_t leaf;
    RayBits rays;
  } met[kFanOut];
  int count = 0;
  for (; children; children &= children - 1) {
    const int child = __builtin_ctz(children);
    met[count] = {~node.children[child],
                  RaysThatMeet(node, child, bundle, slowness)};
    count += met[count].rays != 0;
  }
  for (int i = 0; i < count; ++i) {
    Leaf scratch;
    HitLeaf<query>(triangles.LeafAt(met[i].leaf, scratch), met[i].leaf,
                   met[i].rays, bundle);
  }
}

// The rays' `near` must not be negative.
template <Query query>
EP2_NEVER_INLINE void Trace(const Triangles& triangles, Bundle& bundle) {
  constexpr int kGroups = GroupsOf(query);
  Vectors slowness[kGroups];
  for (int i = 0; i < kGroups; ++i) {
    const Vectors& d = bundle.rays[i].direction;
    slowness[i] = {1.0f / d.x, 1.0f / d.y, 1.0f / d.z};
    Store(Ints(-1), bundle.triangle[i]);
    for (float* axis : bundle.normal[i]) Store(Floats(0), axis);
  }
  const Beam beam(bundle, kGroups);
  float far = FarthestOf(bundle, kGroups);

  // From the root down, each node with the nodes under it that are left to
  // visit.
  struct {
    const Bvh::Node* node;
    Ranking children;
  } path[Bvh::kMostDepth];
  int depth = 0;
  const Bvh::Node* const nodes = triangles.bvh().nodes.data();
  for (const Bvh::Node* node = nodes; node;) {
    Floats first;
    const Mask met = beam.Meet(*node, far, first);
    const Mask is_leaf = (Load(node->children) >> 31) == 1;
    if (const int leaves = LaneBits(met & is_leaf)) {
      HitLeaves<query>(triangles, *node, leaves, slowness, bundle);
      far = FarthestOf(bundle, kGroups);
    }
    if (Any(met & ~is_leaf)) path[depth++] = {node, {met & ~is_leaf, first}};

    for (node = nullptr; !node && depth > 0;) {
      auto& [parent, children] = path[depth - 1];
      const Ranking::Entry nearest = children.First();
      if (nearest.value < far * Beam::kSlack) {
        children.Remove(nearest);
        node = nodes + parent->children[nearest.lane];
      } else {
        --depth;
      }
    }
  }
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_TRAVERSAL_H_
