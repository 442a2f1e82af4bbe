// Finds the pairs of geoms that may touch in the present poses.
//
// MuJoCo's own search is made for many more bodies, and costs more than testing
// each possible pair of these models.
#ifndef ENVPOOL2_ENVS_METAWORLD_NEAR_PAIRS_H_
#define ENVPOOL2_ENVS_METAWORLD_NEAR_PAIRS_H_

#include <mujoco/mujoco.h>

#include <cstdint>
#include <vector>

namespace ep2::metaworld {

// The most that a model may have, so that a step needs only the stack.
inline constexpr int kMostGeoms = 128, kMostPairs = 1024;

struct GeomPair {
  uint8_t one, other;
};

// What follows from a model's structure.
struct PossiblePairs {
  explicit PossiblePairs(const mjModel& model);

  // The geoms that collide.
  std::vector<int> fixed, moving;
  // In the order in which MuJoCo's search gives their contacts.
  std::vector<GeomPair> pairs;
};

// Serves the physics steps of one env step, in which fixed geoms stay put.
class NearPairs {
 public:
  NearPairs(const PossiblePairs& possible, const mjModel& model,
            const mjData& data)
      : possible_(possible), model_(model), data_(data) {}

  // Writes them in their order, and returns how many there are.
  int Find(GeomPair* near);

 private:
  // A box along the world's axes.
  struct Bounds {
    bool Meets(const Bounds& other) const;
    bool Holds(const Bounds& other) const;

    double centre[3], half[3];
  };

  Bounds BoundsOf(int geom, double room) const;
  double RoomFor(int geom) const;
  bool HasLeftItsBounds(int geom) const;
  void ListCandidates();
  bool FaceSeparates(int geom, int other) const;

  const PossiblePairs& possible_;
  const mjModel& model_;
  const mjData& data_;
  // No other pair can touch while each geom stays within its bounds, which
  // leave it room to move.
  Bounds bounds_[kMostGeoms];
  GeomPair candidates_[kMostPairs];
  int num_candidates_ = -1;  // until they are listed
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_NEAR_PAIRS_H_
