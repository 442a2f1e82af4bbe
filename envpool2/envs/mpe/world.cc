// The order of operations is MPE2's, since contacts amplify any other rounding.
#include "envpool2/envs/mpe/world.h"

#include <stdexcept>

namespace ep2::mpe {
namespace {

constexpr double kTimeStep = 0.1;
constexpr double kDamping = 0.25;
constexpr double kStiffness = 100;
// Contacts are soft: the force falls by a factor of e with each such distance.
constexpr double kSoftness = 1e-3;
// Across a wider gap the force is below 1e-48, which no float32 can show.
constexpr double kWidestGap = 110 * kSoftness;

// log(1 + exp(x))
double Softplus(double x) {
  if (x > 40) return x;  // What is added below would be rounded away.
  const double small = std::exp(-std::fabs(x));
  // Below this, log1p returns its argument.
  return std::max(x, 0.0) + (small < 0x1p-54 ? small : std::log1p(small));
}

}  // namespace

Group Physics::AddAgents(const char* role, int count, Body body) {
  for (int i = 0; i < count; ++i) {
    names_.push_back(role + ("_" + std::to_string(i)));
  }
  num_agents_ += count;
  return Add(count, body);
}

Group Physics::AddLandmarks(int count, Body body) {
  body.moves = false;
  return Add(count, body);
}

Group Physics::Add(int count, Body body) {
  const int first = num_entities_;
  num_entities_ += count;
  bodies_.insert(bodies_.end(), count, body);
  for (int added = first; body.solid && added < first + count; ++added) {
    for (int agent = 0; agent < std::min(added, agents().end); ++agent) {
      if (!bodies_[agent].solid) continue;
      const double reach = bodies_[agent].radius + body.radius;
      const double range = reach + kWidestGap;
      solid_pairs_.push_back({agent, added, reach, range * range});
    }
  }
  return {first, first + count};
}

void Physics::Move(const World& world, Vector* force, Group slowed,
                   double pace) const {
  Vector *const position = world.position, *const velocities = world.velocity;
  for (const Pair& pair : solid_pairs_) {
    const Vector apart = position[pair.agent] - position[pair.other];
    const double squared = SquaredLength(apart);
    if (squared > pair.squared_range) continue;
    if (squared == 0) {
      throw std::runtime_error("two solid entities are at the same place");
    }
    const double distance = std::sqrt(squared);
    const double depth =
        Softplus(-(distance - pair.reach) / kSoftness) * kSoftness;
    const Vector contact = kStiffness * apart / distance * depth;
    force[pair.agent] += contact;
    if (pair.other < num_agents_) force[pair.other] -= contact;
  }

  for (int agent = 0, count = num_agents_; agent < count; ++agent) {
    const Body& body = bodies_[agent];
    if (!body.moves) continue;
    Vector velocity = velocities[agent];
    position[agent] += velocity * kTimeStep;
    if (body.mass != 1) force[agent] /= body.mass;
    velocity = velocity * (1 - kDamping) + force[agent] * kTimeStep;
    if (body.max_speed != kUnlimited) {
      const double speed = Length(velocity);
      const double most = body.max_speed * (slowed.Has(agent) ? pace : 1);
      if (speed > most) velocity = velocity / speed * most;
    }
    velocities[agent] = velocity;
  }
}

}  // namespace ep2::mpe
