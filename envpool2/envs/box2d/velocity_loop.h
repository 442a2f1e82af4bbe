// Box2D's velocity iterations, with the same bits from fewer of them.
//
// Gymnasium asks for 180. Long before that the solver has usually converged as
// far as float32 allows, and goes round a short cycle of states.
#ifndef ENVPOOL2_ENVS_BOX2D_VELOCITY_LOOP_H_
#define ENVPOOL2_ENVS_BOX2D_VELOCITY_LOOP_H_

#include <Box2D/Box2D.h>
#include <Box2D/Dynamics/Contacts/b2ContactSolver.h>
#include <Box2D/Dynamics/b2Island.h>

#include <cstdint>
#include <cstring>

// The patched engine calls this. Every joint must be a revolute one.
class b2VelocityLoop {
 public:
  b2VelocityLoop(const b2Island& island, b2ContactSolver& contacts,
                 const b2TimeStep& step)
      : island_(island),
        contacts_(contacts),
        data_{step, island.m_positions, island.m_velocities},
        left_(step.velocityIterations) {}

  void Run() {
    const int values = 3 * island_.m_bodyCount + 2 * island_.m_jointCount +
                       4 * contacts_.m_count;
    if (values <= kMaxValues && island_.m_jointCount <= kMaxJoints) {
      if (const int period = FindCycle()) SkipCycles(period);
    }
    while (left_ > 0) Iterate();
  }

 private:
  static constexpr int kMaxPeriod = 12, kMaxValues = 256, kMaxJoints = 4;

  b2RevoluteJoint& Joint(int i) const {
    return *static_cast<b2RevoluteJoint*>(island_.m_joints[i]);
  }

  __attribute__((flatten, noinline)) void Iterate() {
    for (int i = 0; i < island_.m_jointCount; ++i) {
      Joint(i).b2RevoluteJoint::SolveVelocityConstraints(data_);
    }
    contacts_.SolveVelocityConstraints();
    --left_;
  }

  // Whether `holds` for the bits of each value that an iteration both reads
  // and writes.
  template <typename Test>
  bool AllValues(Test holds) const {
    int index = 0;
    const auto next = [&](float value) {
      uint32_t bits;
      std::memcpy(&bits, &value, sizeof(bits));
      return holds(index++, bits);
    };
    for (int i = 0; i < island_.m_bodyCount; ++i) {
      const b2Velocity& body = data_.velocities[i];
      if (!(next(body.w) && next(body.v.x) && next(body.v.y))) return false;
    }
    for (int i = 0; i < island_.m_jointCount; ++i) {
      if (!(next(Joint(i).m_motorImpulse) && next(Joint(i).m_impulse.z)))
        return false;
    }
    for (int i = 0; i < contacts_.m_count; ++i) {
      const auto& contact = contacts_.m_velocityConstraints[i];
      for (int j = 0; j < contact.pointCount; ++j) {
        const auto& point = contact.points[j];
        if (!(next(point.normalImpulse) && next(point.tangentImpulse)))
          return false;
      }
    }
    return true;
  }

  // Iterates until a state comes again. Returns the period, or 0.
  int FindCycle() {
    uint32_t earlier[kMaxValues];
    while (left_ > 2 * kMaxPeriod) {
      AllValues([&](int i, uint32_t bits) { return earlier[i] = bits, true; });
      for (int period = 1; period <= kMaxPeriod; ++period) {
        Iterate();
        if (AllValues(
                [&](int i, uint32_t bits) { return earlier[i] == bits; })) {
          return period;
        }
      }
    }
    return 0;
  }

  // A joint also sums its linear impulses, which only the next step reads. So
  // one more cycle is run to learn the terms, and then only they are repeated.
  void SkipCycles(int period) {
    b2Vec2 terms[kMaxPeriod][kMaxJoints], sums[kMaxJoints];
    const int joints = island_.m_jointCount, cycles = left_ / period;
    const auto exchange = [&](int j, b2Vec2 value) {
      b2Vec3& impulse = Joint(j).m_impulse;
      const b2Vec2 old(impulse.x, impulse.y);
      impulse.Set(value.x, value.y, impulse.z);
      return old;
    };
    const b2Vec2 nothing(-0.0f, -0.0f);  // +0 would lose the sign of a zero.
    for (int j = 0; j < joints; ++j) sums[j] = exchange(j, nothing);
    for (int i = 0; i < period; ++i) {
      Iterate();
      for (int j = 0; j < joints; ++j) terms[i][j] = exchange(j, nothing);
    }
    for (int j = 0; j < joints; ++j) {
      for (int cycle = 0; cycle < cycles; ++cycle) {
        for (int i = 0; i < period; ++i) sums[j] += terms[i][j];
      }
      exchange(j, sums[j]);
    }
    left_ %= period;
  }

  const b2Island& island_;
  b2ContactSolver& contacts_;
  const b2SolverData data_;
  int left_;
};

#endif  // ENVPOOL2_ENVS_BOX2D_VELOCITY_LOOP_H_
