// Partial observability: which entities get a slot in an agent's observation.
#ifndef ENVPOOL2_ENVS_MPE_SIGHT_H_
#define ENVPOOL2_ENVS_MPE_SIGHT_H_

#include <algorithm>
#include <utility>

#include "envpool2/envs/mpe/scenario.h"
#include "envpool2/envs/mpe/world.h"

namespace ep2::mpe {

// How the agents see one group. No agent has a slot for itself.
struct Sight {
  Group group;
  int most = 0;  // it sees only so many of the nearest; 0 is no limit
  double radius = kUnlimited;
  // The slots go to those that it sees, the nearest first. Otherwise each
  // entity has a slot of its own.
  bool by_distance = false;

  bool SeesAll() const { return !by_distance && !most && radius == kUnlimited; }

  int Slots(int agent) const {
    return by_distance && most ? most : group.size() - group.Has(agent);
  }

  // Calls visit(entity, seen) for each slot. The entity is -1 in a slot that
  // nothing has. What is_hidden(entity) is never seen.
  template <typename IsHidden, typename Visit>
  void ForEachSlot(const World& world, int agent, IsHidden is_hidden,
                   Visit visit) const {
    if (!SeesAll()) {
      return ForEachLimitedSlot(world, agent, is_hidden, visit);
    }
    for (int entity = group.first; entity < group.end; ++entity) {
      if (entity != agent) visit(entity, !is_hidden(entity));
    }
  }

  template <typename Visit>
  void ForEachSlot(const World& world, int agent, Visit visit) const {
    ForEachSlot(world, agent, [](int) { return false; }, visit);
  }

  // Where the entity of each slot is, seen from the agent.
  void PutOffsets(const World& world, int agent, Writer& out) const {
    const Vector own = world.position[agent];
    ForEachSlot(world, agent, [&](int entity, bool seen) {
      out.Put(seen ? world.position[entity] - own : Vector{});
    });
  }

 private:
  struct Neighbor {
    double squared_distance;
    int entity;
  };

  template <typename IsHidden, typename Visit>
  void ForEachLimitedSlot(const World& world, int agent, IsHidden is_hidden,
                          Visit visit) const {
    Neighbor near[kMostLandmarks];
    int count = 0;
    for (int entity = group.first; entity < group.end; ++entity) {
      if (entity == agent || is_hidden(entity)) continue;
      near[count++] = {world.SquaredDistance(agent, entity), entity};
    }
    count = KeepSeen(near, count);
    if (by_distance) {
      for (int slot = 0, slots = Slots(agent); slot < slots; ++slot) {
        visit(slot < count ? near[slot].entity : -1, slot < count);
      }
      return;
    }
    for (int entity = group.first, next = 0; entity < group.end; ++entity) {
      const bool seen = next < count && near[next].entity == entity;
      next += seen;
      if (entity != agent) visit(entity, seen);
    }
  }

  // Moves those that are seen to the front, in the order of their slots, and
  // returns how many they are. They come in the order of their numbers.
  int KeepSeen(Neighbor* near, int count) const;
};

// The options num_agent_neighbors, num_landmark_neighbors, radius and knn_mode.
struct Sights {
  // `always_sorts`: the compact mode goes by distance even without a limit.
  static Sights Declare(Spec& spec, const Physics& physics,
                        bool always_sorts = false);

  Sight agents, landmarks;
};

}  // namespace ep2::mpe

#endif  // ENVPOOL2_ENVS_MPE_SIGHT_H_
