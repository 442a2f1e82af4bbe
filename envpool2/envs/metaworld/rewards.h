// The terms from which the rewards are built. Each is from 0 to 1.
#ifndef ENVPOOL2_ENVS_METAWORLD_REWARDS_H_
#define ENVPOOL2_ENVS_METAWORLD_REWARDS_H_

#include "envpool2/envs/metaworld/amount.h"
#include "envpool2/envs/metaworld/geometry.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {

// The reward of a task that is done.
inline constexpr double kFull = 10;

enum Falloff { kLongTail, kGaussian };

// 1 from `low` to `high`, and a tenth at a distance of `margin` outside.
double Within(double value, double low, double high, double margin,
              Falloff falloff = kLongTail);

inline double Near(double distance, double radius, double margin,
                   Falloff falloff = kLongTail) {
  return Within(distance, 0, radius, margin, falloff);
}

// Near, with the margin that gives a tenth at the `first` distance.
inline double Progress(double distance, double radius, double first,
                       Falloff falloff = kLongTail) {
  return Near(distance, radius, std::abs(first - radius), falloff);
}

// The Hamacher product: a soft "and".
Amount Both(Amount a, Amount b);

// The height of a funnel with an open middle of this `radius`, at a distance
// from its axis. It steers the hand to come down from above.
struct Funnel {
  double operator()(double distance) const {
    return distance > radius ? slope * std::log(distance - radius) + top : 0;
  }

  double radius, slope, top;
};

inline double Above(double height, double floor, double margin) {
  return height >= floor ? 1 : Near(floor - height, 0.01, margin);
}

// Falls to 0 as the object's quaternion gets `limit` away from `wanted`.
double Upright(const Moment& now, const Quat& wanted, double limit);

// How hard the action closes the gripper: from an action of 0 to one that is
// `enough`, and from -1 to 1.
Amount Squeezing(const Moment& now, double enough = 1);
double Effort(const Moment& now);

// The fingers cage an object if each is from `radius` to `width` beside it, and
// their middle is within `slack` of it as the robot sees them.
struct Cage {
  double radius, width, slack;
  double effort = 1;
};

// The rewards for holding an object.
class Grasp {
 public:
  // `start` is where the `object` was at first.
  Grasp(const Moment& now, const Cage& cage, Vec3 object, Vec3 start);
  Grasp(const Moment& now, const Cage& cage)
      : Grasp(now, cage, now.object, now.episode.object) {}

  // This one also asks that the object be between the fingers.
  static Grasp Between(const Moment& now, const Cage& cage);

  // For caging and squeezing at once. The others pay half for that, and half
  // for caging, or for getting within `radius` of the object.
  Amount Sparse() const { return held_; }
  Amount Dense() const { return (held_ + caged_) / 2; }
  Amount OrReaching(double radius) const {
    return (held_ + Progress(distance_, radius, first_distance_)) / 2;
  }

 private:
  Grasp(const Moment& now, const Cage& cage, Vec3 object, Vec3 start,
        Amount beside);

  Amount caged_, held_;
  double distance_, first_distance_;
};

// For an object that is to be shoved. Half is for caging it, and half for then
// closing each finger to within `snug` of its side, whatever the action.
Amount Cradle(const Moment& now, const Cage& cage, double snug);

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_REWARDS_H_
