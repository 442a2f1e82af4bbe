// What differs between Gymnasium's MuJoCo tasks.
#ifndef ENVPOOL2_ENVS_MUJOCO_RULES_H_
#define ENVPOOL2_ENVS_MUJOCO_RULES_H_

#include <mujoco/mujoco.h>

#include "envpool2/envs/mujoco/options.h"
#include "envpool2/objects.h"
#include "envpool2/random.h"
#include "envpool2/sim/mujoco/model.h"
#include "envpool2/sim/mujoco/view.h"

namespace ep2::mujoco {

using physics::ArrayNames;
using physics::View;

struct Span {
  const double* values = nullptr;
  int64_t count = 0;
};

struct Step {
  const mjModel& model;
  const mjData& data;    // after the step
  const double* before;  // Rules::Remember of the data before it
  const float* action;
  double seconds;
  // Of the action in the reference, which computes the control cost in it.
  ep2_dtype action_dtype;

  double ControlCost(double weight) const;
};

class Rules {
 public:
  virtual ~Rules() = default;

  // Moves the model's default state to the start of an episode.
  virtual void Start(const mjModel& model, mjData& data,
                     Pcg64& generator) const = 0;

  // What the next step reads of the data before it.
  virtual Span Remember(const mjModel&, const mjData&) const { return {}; }

  // Writes the observation, then the info that a reset gives too.
  virtual void Observe(const mjModel& model, const mjData& data,
                       View& view) const = 0;

  // Writes the info that only a step gives.
  virtual Outcome Score(const Step& step, View& view) const = 0;

  // The arrays of mjData that it reads, besides the state, ctrl and cfrc_ext.
  // With the SIMD engine, all others are null after a step.
  virtual ArrayNames Reads() const { return {}; }

  // Whether cfrc_ext is read, which mj_step does not compute.
  virtual bool ReadsContactForces() const { return false; }
};

inline Outcome Result(double reward, bool terminated = false) {
  return {reward, terminated ? uint8_t{EP2_TERMINATED} : uint8_t{0}};
}

// Throws unless the model has at least `least` of something.
void RequireAtLeast(int least, int64_t count, const char* what);

// Most tasks start from the default state plus noise.
class NoisyStart : public Rules {
 public:
  enum Velocities { kUniform, kNormal };

  NoisyStart(Options options, double default_scale, Velocities velocities);

  void Start(const mjModel& model, mjData& data,
             Pcg64& generator) const override;

 private:
  double scale_;
  Velocities velocities_;
};

// The bonus for staying healthy, and the ending for failing to.
class Survival {
 public:
  Survival(Options options, double reward);

  // Version 4 also pays on the step that ends the episode.
  double Reward(bool healthy) const {
    return healthy || (terminates_ && pays_at_end_) ? reward_ : 0;
  }
  bool Ends(bool healthy) const { return terminates_ && !healthy; }

 private:
  double reward_;
  bool terminates_, pays_at_end_;
};

// The info keys of a place on the ground.
void WritePlace(const double* xy, View& view);

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_RULES_H_
