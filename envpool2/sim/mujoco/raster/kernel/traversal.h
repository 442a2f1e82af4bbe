// Finds the triangles that a bundle of rays hits.
//
// The bundle goes down the tree as one beam, which is tested against a node's
// eight children at once. At a leaf, each ray that meets its box is tested
// against its eight triangles at once. So triangles that are smaller than a
// pixel waste no lanes.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_TRAVERSAL_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_TRAVERSAL_H_

#include "envpool2/sim/mujoco/raster/kernel/vectors.h"

namespace ep2::physics::raster::EP2_KERNEL {

static_assert(kFanOut == kLanes);

// Rays for a block, in the space of the triangles. Each looks for a hit between
// its `near` and its `far`, and one that is to find none has far = -kFar.
struct Bundle {
  int count;
  Rays rays[kSamples];
  Floats near[kSamples];
  float far[kSamples][kLanes];         // becomes the t of the hit
  int32_t triangle[kSamples][kLanes];  // becomes the one that is hit, or -1
  // Of the nearest front, if there is one. Its length is not 1.
  float normal[kSamples][3][kLanes];
};

enum class Query {
  kNearestFront,
  kAny,  // from either side; `far` becomes -kFar
};

// At any t >= 0, the bundle's rays are within a box whose six sides move at
// constant speeds. Each side gives a first or a last t for meeting other boxes.
class Beam {
 public:
  EP2_ALWAYS_INLINE explicit Beam(const Bundle& bundle) {
    for (int axis = 0; axis < 3; ++axis) {
      Floats origin[2] = {-kFar, -kFar}, speed[2] = {-kFar, -kFar};
      for (int i = 0; i < bundle.count; ++i) {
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

  // Returns a bit for each child that it meets before `far`.
  EP2_ALWAYS_INLINE int Meet(const Bvh::Node& node, float far,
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
    return LaneBits(first <= last * kSlack) & ((1 << node.count) - 1);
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

// Möller and Trumbore's test of one ray. Triangles overlap a little, so that
// rounding opens no cracks.
EP2_ALWAYS_INLINE void HitLeaf(const Leaf& leaf, int32_t leaf_index,
                               Query query, Bundle& bundle, int group,
                               int lane) {
  constexpr float kOverlap = 1e-4f;
  const Vectors direction = bundle.rays[group].direction[lane];
  const Vectors offset = bundle.rays[group].origin[lane] - Load(leaf.corner);
  const Vectors second = Load(leaf.to_second), third = Load(leaf.to_third);
  const Vectors p = Cross(direction, third), q = Cross(offset, second);
  const Floats determinant = Dot(second, p), scale = 1.0f / determinant;
  const Floats u = Dot(offset, p) * scale, v = Dot(direction, q) * scale;
  const Floats t = Dot(third, q) * scale;
  float& far = bundle.far[group][lane];
  Mask hits = (u >= -kOverlap) & (v >= -kOverlap) & (u + v <= 1 + kOverlap) &
              (t > bundle.near[group][lane]) & (t < far);
  if (query == Query::kNearestFront) hits = hits & (determinant > 0.0f);
  if (!Any(hits)) return;
  const float nearest = Least(hits, t);
  const int place = __builtin_ctz(LaneBits(hits & (t == nearest)));
  far = query == Query::kAny ? -kFar : nearest;
  bundle.triangle[group][lane] = leaf_index * kFanOut + place;
  if (query == Query::kAny) return;
  const Vec3 normal = Cross(second[place], third[place]);
  for (int axis = 0; axis < 3; ++axis)
    bundle.normal[group][axis][lane] = normal[axis];
}

EP2_ALWAYS_INLINE float FarthestOf(const Bundle& bundle) {
  Floats far = -kFar;
  for (int i = 0; i < bundle.count; ++i) far = Max(Load(bundle.far[i]), far);
  return Greatest(~0, far);
}

// The rays' `near` must not be negative.
EP2_NEVER_INLINE void Trace(const Triangles& triangles, Query query,
                            Bundle& bundle) {
  struct Pending {
    float first;
    int child;
    const Bvh::Node* parent;
  } stack[Bvh::kMostDepth * kFanOut];
  int pending = 0;

  Vectors slowness[kSamples];
  for (int i = 0; i < bundle.count; ++i) {
    const Vectors& d = bundle.rays[i].direction;
    slowness[i] = {1.0f / d.x, 1.0f / d.y, 1.0f / d.z};
    Store(Ints(-1), bundle.triangle[i]);
  }
  const Beam beam(bundle);
  float far = FarthestOf(bundle);

  const Bvh::Node* const nodes = triangles.bvh().nodes.data();
  const Bvh::Node* entered = nodes;
  while (entered || pending > 0) {
    if (entered) {
      Floats first;
      const int bottom = pending;
      for (int met = beam.Meet(*entered, far, first); met; met &= met - 1) {
        // The nearest child ends on top.
        const int child = __builtin_ctz(met);
        int place = pending++;
        for (; place > bottom && stack[place - 1].first < first[child];
             --place) {
          stack[place] = stack[place - 1];
        }
        stack[place] = {first[child], child, entered};
      }
      entered = nullptr;
      continue;
    }
    const auto [first, child, parent] = stack[--pending];
    if (first > far * Beam::kSlack) continue;
    const int32_t index = parent->children[child];
    if (index >= 0) {
      entered = nodes + index;
      continue;
    }

    const Vectors low = Vec3{parent->low[0][child], parent->low[1][child],
                             parent->low[2][child]};
    const Vectors high = Vec3{parent->high[0][child], parent->high[1][child],
                              parent->high[2][child]};
    uint32_t met = 0;
    for (int i = 0; i < bundle.count; ++i) {
      const Vectors a = (low - bundle.rays[i].origin) * slowness[i];
      const Vectors b = (high - bundle.rays[i].origin) * slowness[i];
      const Floats in =
          Max(Min(a.x, b.x),
              Max(Min(a.y, b.y), Max(Min(a.z, b.z), bundle.near[i])));
      const Floats out =
          Min(Max(a.x, b.x),
              Min(Max(a.y, b.y), Min(Max(a.z, b.z), Load(bundle.far[i]))));
      met |= static_cast<uint32_t>(LaneBits(in <= out * Beam::kSlack))
             << (i * kLanes);
    }
    if (!met) continue;
    Leaf scratch;
    const Leaf& leaf = triangles.LeafAt(~index, scratch);
    for (; met; met &= met - 1) {
      const int ray = __builtin_ctz(met);
      HitLeaf(leaf, ~index, query, bundle, ray / kLanes, ray % kLanes);
    }
    far = FarthestOf(bundle);
  }
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_TRAVERSAL_H_
