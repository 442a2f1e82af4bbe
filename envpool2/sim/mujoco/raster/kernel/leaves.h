// Which of a leaf's eight triangles the rays of a block hit.
//
// Small triangles are tested all at once against one ray, and large ones one at
// a time against eight rays. So neither kind wastes many lanes.
#ifndef ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LEAVES_H_
#define ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LEAVES_H_

#include "envpool2/sim/mujoco/raster/kernel/vectors.h"

namespace ep2::physics::raster::EP2_KERNEL {

static_assert(kFanOut == kLanes);

enum class Query {
  kNearestFront,  // of a block's samples
  kAny,           // of one ray a pixel, from either side; `far` becomes -kFar
};

// Of the rays in a bundle. Each has kLanes.
constexpr int GroupsOf(Query query) {
  return query == Query::kAny ? 1 : kSamples;
}

// Rays for a block, in the space of the triangles. Each looks for a hit between
// its `near` and its `far`, and one that is to find none has far = -kFar.
struct Bundle {
  Rays rays[kSamples];
  Floats near[kSamples];
  float far[kSamples][kLanes];         // becomes the t of the hit
  int32_t triangle[kSamples][kLanes];  // becomes the one that is hit, or -1
  // The rest is for kNearestFront. The first four lanes of `corners` go through
  // those of the block.
  Rays corners;
  float normal[kSamples][3][kLanes];  // of the hit; its length is not 1
};

// Bit `group * kLanes + lane` stands for a ray of a bundle.
using RayBits = uint32_t;

// A triangle in each lane.
struct Facets {
  EP2_ALWAYS_INLINE Facets(const Vectors& corner, const Vectors& second,
                           const Vectors& third)
      : corner(corner),
        second(second),
        third(third),
        inward(Cross(third, second)) {}

  EP2_ALWAYS_INLINE Facets InAllLanes(int place) const {
    return {corner[place], second[place], third[place]};
  }

  Vectors corner, second, third;  // the last two start at the first
  Vectors inward;
};

// Möller and Trumbore's test, without its division: the weights of the corners
// and `t` are all multiplied by `scale`, which is positive for a front.
struct Crossing {
  EP2_ALWAYS_INLINE Crossing(const Rays& rays, const Facets& facets,
                             Query query) {
    const Vectors to_corner = facets.corner - rays.origin;
    const Vectors moment = Cross(rays.direction, to_corner);
    Floats second = Dot(facets.third, moment);
    Floats third = -Dot(facets.second, moment);
    scale = Dot(rays.direction, facets.inward);
    t = Dot(to_corner, facets.inward);
    if (query == Query::kAny) {
      const Ints sign = BitsOf(scale) & INT32_MIN;
      for (Floats* each : {&second, &third, &scale, &t}) {
        *each = FromBits(BitsOf(*each) ^ sign);
      }
    }
    // Triangles overlap a little, so that rounding opens no cracks.
    const Floats least = scale * -1e-4f;
    is_within[0] = scale - second - third >= least;
    is_within[1] = second >= least;
    is_within[2] = third >= least;
  }

  EP2_ALWAYS_INLINE Mask Hits(Floats near, Floats far) const {
    return is_within[0] & is_within[1] & is_within[2] & (t > near * scale) &
           (t < far * scale);
  }

  Mask is_within[3];  // of each edge
  Floats t, scale;
};

EP2_ALWAYS_INLINE void HitWithOneRay(const Facets& facets,
                                     int32_t first_triangle, Query query,
                                     int group, int lane, Bundle& bundle) {
  const Crossing crossing(bundle.rays[group][lane], facets, query);
  float& far = bundle.far[group][lane];
  const Mask hits = crossing.Hits(bundle.near[group][lane], far);
  if (!Any(hits)) return;
  if (query == Query::kAny) {
    far = -kFar;
    bundle.triangle[group][lane] =
        first_triangle + __builtin_ctz(LaneBits(hits));
    return;
  }
  const Floats t = crossing.t / crossing.scale;
  const int place = Ranking(hits, t).First().lane;
  far = t[place];
  bundle.triangle[group][lane] = first_triangle + place;
  const Vec3 normal = -facets.inward[place];
  for (int axis = 0; axis < 3; ++axis) {
    bundle.normal[group][axis][lane] = normal[axis];
  }
}

// All lanes of `facet` hold the same triangle.
EP2_ALWAYS_INLINE void HitWithAllRays(const Facets& facet, int32_t triangle,
                                      Bundle& bundle) {
  for (int i = 0; i < kSamples; ++i) {
    const Crossing crossing(bundle.rays[i], facet, Query::kNearestFront);
    const Floats far = Load(bundle.far[i]);
    const Mask hits = crossing.Hits(bundle.near[i], far);
    Store(Where(hits, crossing.t / crossing.scale, far), bundle.far[i]);
    Store(Where(hits, Ints(triangle), Load(bundle.triangle[i])),
          bundle.triangle[i]);
    const Vectors normal =
        Where(hits, facet.inward * -1.0f, Load(bundle.normal[i]));
    Store(normal.x, bundle.normal[i][0]);
    Store(normal.y, bundle.normal[i][1]);
    Store(normal.z, bundle.normal[i][2]);
  }
}

// A bit for each triangle that may show in the block. One cannot if all four of
// the block's corners are beyond the same edge, or see its back.
EP2_ALWAYS_INLINE int PlacesInBlock(const Facets& facets, const Rays& corners) {
  Mask is_within[3] = {0, 0, 0}, is_front = 0;
  for (int i = 0; i < 4; ++i) {
    const Crossing crossing(corners[i], facets, Query::kNearestFront);
    for (int k = 0; k < 3; ++k)
      is_within[k] = is_within[k] | crossing.is_within[k];
    is_front = is_front | (crossing.scale > 0.0f);
  }
  return LaneBits(is_within[0] & is_within[1] & is_within[2] & is_front);
}

// `rays` are those that meet the leaf's box.
template <Query query>
EP2_ALWAYS_INLINE void HitLeaf(const Leaf& leaf, int32_t index, RayBits rays,
                               Bundle& bundle) {
  const Facets facets(Load(leaf.corner), Load(leaf.to_second),
                      Load(leaf.to_third));
  const int32_t first_triangle = index * kFanOut;
  if constexpr (query == Query::kNearestFront) {
    // Fewer rays would not repay the test of the corners.
    constexpr int kManyRays = 10;
    if (const int count = __builtin_popcount(rays); count >= kManyRays) {
      int places = PlacesInBlock(facets, bundle.corners);
      if (kSamples * __builtin_popcount(places) <= count) {
        for (; places; places &= places - 1) {
          const int place = __builtin_ctz(places);
          HitWithAllRays(facets.InAllLanes(place), first_triangle + place,
                         bundle);
        }
        return;
      }
    }
  }
  for (; rays; rays &= rays - 1) {
    const unsigned ray = __builtin_ctz(rays);
    HitWithOneRay(facets, first_triangle, query, ray / kLanes, ray % kLanes,
                  bundle);
  }
}

}  // namespace ep2::physics::raster::EP2_KERNEL

#endif  // ENVPOOL2_SIM_MUJOCO_RASTER_KERNEL_LEAVES_H_
