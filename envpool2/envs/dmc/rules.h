// What differs between the tasks of the suite.
#ifndef ENVPOOL2_ENVS_DMC_RULES_H_
#define ENVPOOL2_ENVS_DMC_RULES_H_

#include <mujoco/mujoco.h>

#include <functional>
#include <string>
#include <vector>

#include "envpool2/envs/dmc/legacy_random.h"
#include "envpool2/envs/dmc/simulation.h"
#include "envpool2/envs/dmc/tolerance.h"
#include "envpool2/sim/mujoco/view.h"
#include "envpool2/spec.h"

namespace ep2::dmc {

using physics::ArrayNames;
using physics::EnvModel;
using physics::View;
using Indices = std::vector<int>;
using Names = std::vector<std::string>;

// Places in a vector, and in a rotation matrix.
enum { kX, kY, kZ };
enum { kXX, kXY, kXZ, kYX, kYY, kYZ, kZX, kZY, kZZ };

// What a task's constructor gets. It may change the model for all envs.
struct Setup {
  Spec& spec;
  mjModel& model;
};

struct Episode {
  Simulation& simulation;
  mjData& data;
  LegacyRandom& random;
  double* scene;
  bool seeded;
};

class Rules {
 public:
  explicit Rules(Setup setup) : model_(setup.model) {}
  virtual ~Rules() = default;

  // Moves the model's default state to the start of an episode, and draws the
  // scene: the numbers that the episode changes in the model.
  virtual void Start(Episode episode) const = 0;
  virtual int SceneSize() const { return 0; }
  virtual void Arrange(const double* /*scene*/, EnvModel& /*model*/) const {}

  virtual void Observe(const mjData& data, View& view) const = 0;
  // `model` has the env's own parameters.
  virtual double Reward(const mjModel& model, const mjData& data) const = 0;
  virtual bool Ends(const mjData&) const { return false; }

  // The arrays of the model that Arrange changes and the SIMD engine reads.
  virtual ArrayNames Arranges() const { return {}; }

  // Time steps without controls that follow Start, before the episode's clock
  // starts.
  virtual int SettlingSteps() const { return 0; }

  // The arrays of mjData that it reads after a step, besides the state and
  // ctrl. With the SIMD engine, all others are null.
  virtual ArrayNames Reads() const { return {}; }

  // Whether the shapes that the SIMD engine cannot collide seldom come close.
  virtual bool DefersCollisions() const { return false; }

  // Whether it reads sensors of touch, force or acceleration.
  virtual bool SensesForces() const { return false; }

 protected:
  int Body(const std::string& name) const;
  int Geom(const std::string& name) const;
  int Site(const std::string& name) const;
  int Joint(const std::string& name) const;
  // Where these begin in qpos, qvel and sensordata.
  int Position(const std::string& joint) const;
  int Velocity(const std::string& joint) const;
  int Reading(const std::string& sensor) const;
  // All their places. The joints have one degree of freedom each.
  Indices Positions(const Names& joints) const;
  Indices Velocities(const Names& joints) const;
  Indices Readings(const Names& sensors) const;
  Names Hinges() const;

  double GeomSize(int geom) const { return model_.geom_size[3 * geom]; }
  double SiteSize(int site) const { return model_.site_size[3 * site]; }

  // Within its limits, or any angle if it has none.
  double DrawJoint(int joint, LegacyRandom& random) const;
  // Draws all joints that have limits or can turn.
  void Scramble(Episode episode) const;
  void ScrambleUntilClear(Episode episode) const;

  void ObserveState(const mjData& data, View& view) const;

  // From 1 at rest to 0.8 with all controls at their limits.
  double Thrift(const mjData& data) const;

  const mjModel& model_;
};

// Repeats `attempt` until it leaves no geoms in contact.
void RetryUntilClear(Simulation& simulation,
                     const std::function<void()>& attempt);

// Adds the first `axes` coordinates of `to - from`, in a rotated frame.
void AddOffset(View& view, const double* frame, const double* from,
               const double* to, int axes = 3);

// A turn about the z axis.
void SetHeading(double* quaternion, double angle);

inline double PlanarDistance(const double* from, const double* to) {
  const double offset[] = {to[0] - from[0], to[1] - from[1]};
  return Norm(offset, 2);
}

inline double CosineOfDegrees(double degrees) {
  return std::cos(degrees * (mjPI / 180));
}

inline double Log1p(double x) { return std::log1p(x); }

}  // namespace ep2::dmc

#endif  // ENVPOOL2_ENVS_DMC_RULES_H_
