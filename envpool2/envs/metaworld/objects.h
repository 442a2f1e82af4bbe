// What the tasks with a loose object share: how it is seen, placed and scored.
#ifndef ENVPOOL2_ENVS_METAWORLD_OBJECTS_H_
#define ENVPOOL2_ENVS_METAWORLD_OBJECTS_H_

#include <algorithm>

#include "envpool2/envs/metaworld/rewards.h"
#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {

// The puck or block is the body "obj" with the geom "objGeom". Tasks differ in
// which of the two they observe.
inline Sight SeeBody(const World& world) {
  return {world.Body("obj"), world.BodyQuat("obj")};
}
inline Sight SeeGeom(const World& world) {
  return {world.Geom("objGeom"), world.ScipyQuat(mjOBJ_GEOM, "objGeom")};
}
inline Sight SeePuck(const World& world) {
  return {world.Body("obj"), world.ScipyQuat(mjOBJ_GEOM, "objGeom")};
}

inline constexpr Cage kPuckCage{.radius = 0.015, .width = 0.05, .slack = 0.005};

// Each puts the object where it was drawn: the first at the drawn height, and
// the second at the height at which it has come to rest.
inline void PlaceAsDrawn(World& world, Episode& episode) {
  world.PlaceObject(episode.object);
}
inline void PlaceOnTable(World& world, Episode& episode) {
  episode.object.z = world.Body("obj").z;
  world.PlaceObject(episode.object);
}

// The mug's joint comes first. The reference stops the arm's last six.
inline void PlaceMug(World& world, Vec3 place) {
  place.CopyTo(world.qpos());
  std::fill_n(world.qvel() + kObjectJoint, 6, 0);
  world.Update();
}

// How near the object is to a point, beside how near it was at first.
inline double Placed(const Moment& now, Vec3 point, Vec3 weights = {1, 1, 1}) {
  return Near(Distance(now.object, point, weights), 0.05,
              Distance(now.episode.object, point, weights));
}
inline double Placed(const Moment& now) {
  return Placed(now, now.episode.target);
}

// The `reward` with the bonus for taking the puck first to a point at the wall,
// and then to the target.
inline Amount PastTheWall(const Moment& now, Amount reward, double halfway,
                          double placed) {
  return now.object.y > 0.75 ? reward + 1 + 4 + 3 * placed
                             : reward + 1 + 4 * halfway;
}

// The usual grasp_success.
inline bool HoldsUp(const Moment& now) {
  return now.opening > 0 && now.IsLifted(0.02) && now.world.Pinches("objGeom");
}

// Gives the full reward at the target, and else `reward`.
inline Score ScorePuck(const Moment& now, Amount reward, Amount grasp,
                       double placed, double success_gap = 0.07) {
  const double gap = now.FromTarget();
  return {.reward = gap < 0.05 ? kFull : reward,
          .success = gap <= success_gap,
          .near_object = now.FromGrip() <= 0.03,
          .grasp_success = HoldsUp(now),
          .grasp_reward = grasp,
          .in_place_reward = placed,
          .obj_to_target = gap};
}

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_OBJECTS_H_
