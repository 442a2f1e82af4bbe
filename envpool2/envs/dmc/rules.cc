#include "envpool2/envs/dmc/rules.h"

#include <cmath>
#include <stdexcept>

namespace ep2::dmc {

using physics::IdOf;

int Rules::Body(const std::string& name) const {
  return IdOf(model_, mjOBJ_BODY, name);
}

int Rules::Geom(const std::string& name) const {
  return IdOf(model_, mjOBJ_GEOM, name);
}

int Rules::Site(const std::string& name) const {
  return IdOf(model_, mjOBJ_SITE, name);
}

int Rules::Joint(const std::string& name) const {
  return IdOf(model_, mjOBJ_JOINT, name);
}

int Rules::Position(const std::string& joint) const {
  return model_.jnt_qposadr[Joint(joint)];
}

int Rules::Velocity(const std::string& joint) const {
  return model_.jnt_dofadr[Joint(joint)];
}

int Rules::Reading(const std::string& sensor) const {
  return Readings({sensor})[0];
}

Indices Rules::Positions(const Names& joints) const {
  Indices places;
  for (const std::string& joint : joints) places.push_back(Position(joint));
  return places;
}

Indices Rules::Velocities(const Names& joints) const {
  Indices places;
  for (const std::string& joint : joints) places.push_back(Velocity(joint));
  return places;
}

Indices Rules::Readings(const Names& sensors) const {
  Indices places;
  for (const std::string& name : sensors) {
    const int sensor = IdOf(model_, mjOBJ_SENSOR, name);
    for (int i = 0; i < model_.sensor_dim[sensor]; ++i) {
      places.push_back(model_.sensor_adr[sensor] + i);
    }
  }
  return places;
}

Names Rules::Hinges() const {
  Names names;
  for (int joint = 0; joint < model_.njnt; ++joint) {
    if (model_.jnt_type[joint] != mjJNT_HINGE) continue;
    names.push_back(model_.names + model_.name_jntadr[joint]);
  }
  return names;
}

double Rules::DrawJoint(int joint, LegacyRandom& random) const {
  const double* range = model_.jnt_range + 2 * joint;
  return model_.jnt_limited[joint] ? random.Uniform(range[0], range[1])
                                   : random.Uniform(-mjPI, mjPI);
}

// No model of the suite that is scrambled has a ball joint.
void Rules::Scramble(Episode episode) const {
  for (int joint = 0; joint < model_.njnt; ++joint) {
    double* position = episode.data.qpos + model_.jnt_qposadr[joint];
    if (model_.jnt_type[joint] == mjJNT_FREE) {
      for (int i = 3; i < 7; ++i) position[i] = episode.random.Random();
      Normalize(position + 3, 4);
    } else if (model_.jnt_limited[joint] ||
               model_.jnt_type[joint] == mjJNT_HINGE) {
      *position = DrawJoint(joint, episode.random);
    }
  }
}

void Rules::ScrambleUntilClear(Episode episode) const {
  RetryUntilClear(episode.simulation, [&] { Scramble(episode); });
}

void Rules::ObserveState(const mjData& data, View& view) const {
  view.Vector("position").Add(data.qpos, model_.nq);
  view.Vector("velocity").Add(data.qvel, model_.nv);
}

double Rules::Thrift(const mjData& data) const {
  constexpr Tolerance kSmall{0, 0, 1, Falloff::kQuadratic, 0};
  return (4 + kSmall.Mean(data.ctrl, model_.nu)) / 5;
}

void RetryUntilClear(Simulation& simulation,
                     const std::function<void()>& attempt) {
  constexpr int kMostAttempts = 10'000;
  for (int i = 0; i < kMostAttempts; ++i) {
    attempt();
    if (!simulation.HasContacts()) return;
  }
  throw std::runtime_error("found no first state without contacts");
}

void AddOffset(View& view, const double* frame, const double* from,
               const double* to, int axes) {
  double offset[3], turned[3];
  mju_sub3(offset, to, from);
  mju_mulMatTVec3(turned, frame, offset);
  view.Add(turned, axes);
}

void SetHeading(double* quaternion, double angle) {
  quaternion[0] = std::cos(angle / 2);
  quaternion[1] = quaternion[2] = 0;
  quaternion[3] = std::sin(angle / 2);
}

}  // namespace ep2::dmc
