#include "envpool2/envs/metaworld/near_pairs.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <tuple>

#include "envpool2/sim/mujoco/contact_pairs.h"

namespace ep2::metaworld {
namespace {

// In metres. The colliders' errors are well within the first, and a geom
// seldom moves as far as the second in a step.
constexpr double kSlack = 1e-4, kRoomToMove = 0.012;

// By bodies, and then by geoms with the simpler shape first.
auto RankOf(const mjModel& model, GeomPair pair) {
  const bool swap = model.geom_type[pair.one] > model.geom_type[pair.other];
  return std::tuple(model.geom_bodyid[pair.one], model.geom_bodyid[pair.other],
                    swap ? pair.other : pair.one, swap ? pair.one : pair.other);
}

// A geom's own box. A plane's is the half space under it.
struct Box {
  Box(const mjModel& model, const mjData& data, int geom)
      : axes(data.geom_xmat + 9 * geom), half(model.geom_aabb + 6 * geom + 3) {
    const double* offset = model.geom_aabb + 6 * geom;
    for (int i = 0; i < 3; ++i) {
      centre[i] = data.geom_xpos[3 * geom + i];
      for (int j = 0; j < 3; ++j) centre[i] += axes[3 * i + j] * offset[j];
    }
  }

  const double* axes;  // as columns
  const double* half;
  double centre[3];
};

}  // namespace

PossiblePairs::PossiblePairs(const mjModel& model) {
  for (uint8_t geom = 0; geom < std::min<int>(model.ngeom, kMostGeoms);
       ++geom) {
    if (!model.geom_contype[geom] && !model.geom_conaffinity[geom]) continue;
    const bool is_fixed = model.body_weldid[model.geom_bodyid[geom]] == 0;
    (is_fixed ? fixed : moving).push_back(geom);
    for (uint8_t other = 0; other < geom; ++other) {
      if (physics::MayCollide(model, other, geom)) {
        pairs.push_back({other, geom});
      }
    }
  }
  if (model.ngeom > kMostGeoms || pairs.size() > kMostPairs) {
    throw std::invalid_argument("the model has more geoms than Meta-World's");
  }
  std::sort(pairs.begin(), pairs.end(), [&](GeomPair a, GeomPair b) {
    return RankOf(model, a) < RankOf(model, b);
  });
}

int NearPairs::Find(GeomPair* near) {
  const std::vector<int>& moving = possible_.moving;
  if (num_candidates_ < 0 ||
      std::any_of(
          moving.begin(), moving.end(),
          [this](int geom) { return HasLeftItsBounds(geom); })) {
    ListCandidates();
  }
  const auto is_near = [this](GeomPair pair) {
    return !FaceSeparates(pair.one, pair.other) &&
           !FaceSeparates(pair.other, pair.one);
  };
  return std::copy_if(candidates_, candidates_ + num_candidates_, near,
                      is_near) -
         near;
}

bool NearPairs::Bounds::Meets(const Bounds& other) const {
  bool is_apart = false;
  for (int i = 0; i < 3; ++i) {
    is_apart |= std::abs(centre[i] - other.centre[i]) > half[i] + other.half[i];
  }
  return !is_apart;
}

bool NearPairs::Bounds::Holds(const Bounds& other) const {
  bool holds = true;
  for (int i = 0; i < 3; ++i) {
    holds &= std::abs(centre[i] - other.centre[i]) + other.half[i] <= half[i];
  }
  return holds;
}

NearPairs::Bounds NearPairs::BoundsOf(int geom, double room) const {
  const Box box(model_, data_, geom);
  Bounds bounds;
  for (int i = 0; i < 3; ++i) {
    bounds.centre[i] = box.centre[i];
    bounds.half[i] = RoomFor(geom) + room;
    for (int j = 0; j < 3; ++j) {
      bounds.half[i] += std::abs(box.axes[3 * i + j]) * box.half[j];
    }
  }
  return bounds;
}

// The collider of two boxes measures a margin along one axis, and so may reach
// farther around a corner.
double NearPairs::RoomFor(int geom) const {
  return kSlack + 3 * model_.geom_margin[geom];
}

bool NearPairs::HasLeftItsBounds(int geom) const {
  return !bounds_[geom].Holds(BoundsOf(geom, 0));
}

void NearPairs::ListCandidates() {
  for (const int geom : possible_.fixed) bounds_[geom] = BoundsOf(geom, 0);
  for (const int geom : possible_.moving) {
    bounds_[geom] = BoundsOf(geom, kRoomToMove);
  }
  num_candidates_ = 0;
  for (const GeomPair pair : possible_.pairs) {
    candidates_[num_candidates_] = pair;
    num_candidates_ += bounds_[pair.one].Meets(bounds_[pair.other]);
  }
}

// Whether the other's box lies beyond a face of the geom's, and their margins.
bool NearPairs::FaceSeparates(int geom, int other) const {
  const Box own(model_, data_, geom), far(model_, data_, other);
  const double margin =
      kSlack + model_.geom_margin[geom] + model_.geom_margin[other];
  for (int face = 0; face < 3; ++face) {
    double distance = 0, along[3] = {};
    for (int i = 0; i < 3; ++i) {
      const double normal = own.axes[3 * i + face];
      distance += normal * (far.centre[i] - own.centre[i]);
      for (int j = 0; j < 3; ++j) along[j] += normal * far.axes[3 * i + j];
    }
    double reach = own.half[face] + margin;
    for (int j = 0; j < 3; ++j) reach += std::abs(along[j]) * far.half[j];
    if (std::abs(distance) > reach) return true;
  }
  return false;
}

}  // namespace ep2::metaworld
