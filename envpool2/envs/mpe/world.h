// Discs on a plane that move, bump and speak. Every scenario plays in one.
//
// Entities are numbered with the agents first and the landmarks after them.
#ifndef ENVPOOL2_ENVS_MPE_WORLD_H_
#define ENVPOOL2_ENVS_MPE_WORLD_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "envpool2/generator.h"

namespace ep2::mpe {

// The most that an option may ask for of one kind of entity.
inline constexpr int kMostOfAKind = 128;
inline constexpr int kMostAgents = 2 * kMostOfAKind;
inline constexpr int kMostLandmarks = 3 * kMostOfAKind;
inline constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// x and y, in one register.
using Vector = double __attribute__((vector_size(16)));

inline double SquaredLength(Vector vector) {
  const Vector squares = vector * vector;
  return squares[0] + squares[1];
}
inline double Length(Vector vector) { return std::sqrt(SquaredLength(vector)); }

// Calls work(count). The most usual count of agents comes as a constant, so
// that the short loops over them are unrolled.
template <typename Work>
__attribute__((flatten)) auto WithCount(int count, Work work) {
  return count == 3 ? work(std::integral_constant<int, 3>()) : work(count);
}

// Consecutive entities.
struct Group {
  int first = 0, end = 0;

  int size() const { return end - first; }
  bool Has(int entity) const { return first <= entity && entity < end; }
};

// What an entity is like. A landmark has only a radius, and may be solid.
struct Body {
  double radius = 0.05;
  bool solid = false;
  bool moves = true;
  bool speaks = false;
  double mass = 1;
  double thrust = 5;
  double max_speed = kUnlimited;
};

// One env's state, in arrays that others own.
struct World {
  Vector* position;      // (entities,)
  Vector* velocity;      // (agents,)
  double* message;       // (speakers, words): what they said in the last step
  int32_t* choice;       // goals and the like; each scenario says what they are
  Generator* generator;  // for resets, and after it one for steps
  double stage;          // the parameter curriculum_stage

  double SquaredDistance(int a, int b) const {
    return SquaredLength(position[a] - position[b]);
  }
  double Distance(int a, int b) const {
    return std::sqrt(SquaredDistance(a, b));
  }
  double DistanceToNearest(int entity, Group group) const {
    double least = kUnlimited;
    for (int other = group.first; other < group.end; ++other) {
      least = std::min(least, SquaredDistance(entity, other));
    }
    return std::sqrt(least);
  }

  // Draws a place in the square from -bound to bound for each.
  void Scatter(Group group, double bound) const {
    for (int entity = group.first; entity < group.end; ++entity) {
      position[entity] = Anywhere(*generator, bound);
    }
  }
  static Vector Anywhere(Generator& generator, double bound) {
    const double x = generator.Uniform(-bound, bound);
    return Vector{x, generator.Uniform(-bound, bound)};
  }
};

// The entities of a scenario, and the laws that move them.
class Physics {
 public:
  // Agents come first, and those that speak come first among them. They are
  // named "<role>_0" and so on.
  Group AddAgents(const char* role, int count, Body body);
  Group AddLandmarks(int count, Body body);

  Group agents() const { return {0, num_agents_}; }
  Group landmarks() const { return {num_agents_, num_entities_}; }
  const Body& body(int entity) const { return bodies_[entity]; }
  const std::string& name(int agent) const { return names_[agent]; }

  bool Touch(const World& world, int a, int b) const {
    const double reach = bodies_[a].radius + bodies_[b].radius;
    const double squared = world.SquaredDistance(a, b);
    // The first test spares most pairs the square root.
    return squared < 1.001 * reach * reach && std::sqrt(squared) < reach;
  }
  // With how many others of the group.
  int Touches(const World& world, int entity, Group group) const {
    int count = 0;
    for (int other = group.first; other < group.end; ++other) {
      count += other != entity && Touch(world, entity, other);
    }
    return count;
  }

  // One step. `force` has what each agent exerts, and is used up. The top speed
  // of the agents in `slowed` is times `pace`.
  void Move(const World& world, Vector* force, Group slowed, double pace) const;

 private:
  struct Pair {
    int agent, other;
    double reach;          // the sum of their radii
    double squared_range;  // of the distance within which they repel
  };

  Group Add(int count, Body body);

  int num_agents_ = 0, num_entities_ = 0;
  std::vector<Body> bodies_;
  std::vector<std::string> names_;
  std::vector<Pair> solid_pairs_;  // each agent meets the others in their order
};

}  // namespace ep2::mpe

#endif  // ENVPOOL2_ENVS_MPE_WORLD_H_
