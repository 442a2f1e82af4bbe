// One env's physics, as a task sees it.
#ifndef ENVPOOL2_ENVS_METAWORLD_WORLD_H_
#define ENVPOOL2_ENVS_METAWORLD_WORLD_H_

#include <mujoco/mujoco.h>

#include "envpool2/envs/metaworld/geometry.h"

namespace ep2::metaworld {

// Physics steps in a step of an env.
inline constexpr int kSubsteps = 5;
// The arm has nine joints. In qpos and qvel the object's follow them, in all
// models but that of the coffee machine.
inline constexpr int kObjectJoint = 9;

// Poses are those of the last Update. After Run they are one physics step older
// than the joints, and the reference's resets read some of them so.
class World {
 public:
  World(const mjModel& model, mjData& data) : model_(model), data_(data) {}

  Vec3 Body(const char* name) const;
  Vec3 Geom(const char* name) const;
  Vec3 Site(const char* name) const;
  // The middle between the fingertips.
  Vec3 Grip() const;

  // As MuJoCo has it: w, x, y, z.
  Quat BodyQuat(const char* name) const;
  // As SciPy derives it from the matrix of a body, geom or site: x, y, z, w.
  Quat ScipyQuat(mjtObj type, const char* name) const;

  // Whether both fingers press on the geom. It may run the constraint solver.
  bool Pinches(const char* geom) const;

  double* qpos() const { return data_.qpos; }
  double* qvel() const { return data_.qvel; }

  // Each changes the state, and then calls Update. The first is for an object
  // that is free, the second for one with a single joint.
  void PlaceObject(Vec3 place);
  void SetObjectJoint(double position);

  // The arm follows `hand`, and the fingers close as `squeeze` goes to 1.
  void Steer(Vec3 hand, double squeeze);
  void Run(int physics_steps);
  void Update();

 private:
  int IdOf(mjtObj type, const char* name) const;
  bool MayTouch(int geom, int other) const;
  double ForceBetween(int geom, int other) const;

  const mjModel& model_;
  mjData& data_;
};

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_WORLD_H_
