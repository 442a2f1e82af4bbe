// Collectors carry treasures to the deposit of the same type, which moves too.
//
// There is a choice for each entity: the type of a treasure, or of what a
// collector holds, plus one. Zero is nothing, or a treasure that was picked up.
#include <algorithm>
#include <cmath>

#include "envpool2/envs/mpe/scenario.h"
#include "envpool2/envs/mpe/sight.h"

namespace ep2::mpe {
namespace {

constexpr int kMostTypes = 6;
constexpr int kNone = -1;
constexpr double kPrize = 5;
// Where MPE2 keeps a treasure until it comes back.
constexpr Vector kAway{-999, -999};

class CollectTreasure : public Scenario {
 public:
  explicit CollectTreasure(Spec& spec) {
    collectors_ =
        AddAgents("collector", CountOption(spec, "num_collectors", 6, 1),
                  {.thrust = 1.5, .max_speed = 1});
    types_ = static_cast<int>(spec.IntOption("num_deposits", 2, 1, kMostTypes));
    deposits_ = AddAgents(
        "deposit", types_,
        {.radius = 0.075, .mass = 2.25, .thrust = 1.5, .max_speed = 1});
    treasures_ = AddLandmarks(CountOption(spec, "num_treasures", 6, 1),
                              {.radius = 0.025});
    facts_.choices.assign(treasures_.end, types_ + 1);
    facts_.draws_in_steps = true;
    sights_ = Sights::Declare(spec, *this, /*always_sorts=*/true);
    DeclareMeasures({2});
  }

  void Reset(const World& world) const override {
    // MPE2's steps draw from a copy, and so repeat the numbers of the reset.
    world.generator[1] = world.generator[0];
    world.Scatter(agents(), 1);
    for (int agent = 0; agent < agents().end; ++agent) {
      SetType(world, agent, kNone);
    }
    for (int each = treasures_.first; each < treasures_.end; ++each) {
      SetType(world, each, world.generator->Integers(0, types_));
      world.position[each] = World::Anywhere(*world.generator, 0.95);
    }
  }

  bool Judge(const World& world, double* rewards) const override {
    const int picked_up = PickUpOrRespawn(world);
    const double shared = kPrize * (picked_up + Deliver(world));
    for (int agent = 0; agent < collectors_.end; ++agent) {
      rewards[agent] = -kPrize * Touches(world, agent, collectors_) -
                       0.1 * CollectorDistance(world, agent) + shared;
    }
    for (int agent = deposits_.first; agent < deposits_.end; ++agent) {
      rewards[agent] = -0.1 * DepositDistance(world, agent) + shared;
    }
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    const Vector own = world.position[agent];
    out.Put(own);
    out.Put(world.velocity[agent]);
    if (collectors_.Has(agent)) out.PutOneHot(TypeOf(world, agent), types_);
    sights_.agents.ForEachSlot(world, agent, [&](int other, bool seen) {
      Writer slot = out.Skip(4 + 2 * types_);
      if (!seen) return;
      slot.Put(world.position[other] - own);
      slot.Put(world.velocity[other]);
      slot.PutOneHot(other - deposits_.first, types_);
      slot.PutOneHot(TypeOf(world, other), types_);
    });
    const auto is_gone = [&](int each) { return TypeOf(world, each) == kNone; };
    sights_.landmarks.ForEachSlot(
        world, agent, is_gone, [&](int treasure, bool seen) {
          Writer slot = out.Skip(2 + types_);
          if (!seen) return;
          slot.Put(world.position[treasure] - own);
          slot.PutOneHot(TypeOf(world, treasure), types_);
        });
    return out;
  }

  void Measure(const World& world, int agent, double* out) const override {
    out[0] = collectors_.Has(agent)
                 ? TypeOf(world, agent)
                 : CountOf(world, collectors_, agent - deposits_.first);
    out[1] = treasures_.size() - CountOf(world, treasures_, kNone);
  }

 private:
  static int TypeOf(const World& world, int entity) {
    return world.choice[entity] - 1;
  }
  static void SetType(const World& world, int entity, int type) {
    world.choice[entity] = type + 1;
  }
  static double CountOf(const World& world, Group group, int type) {
    return static_cast<double>(std::count(world.choice + group.first,
                                          world.choice + group.end, type + 1));
  }

  // Infinite if no entity of the group has a type that `suits`.
  template <typename Suits>
  static double DistanceToNearest(const World& world, int agent, Group group,
                                  Suits suits) {
    double least = kUnlimited;
    for (int each = group.first; each < group.end; ++each) {
      if (!suits(TypeOf(world, each))) continue;
      least = std::min(least, world.SquaredDistance(agent, each));
    }
    return std::sqrt(least);
  }

  // Returns how many treasures were picked up.
  int PickUpOrRespawn(const World& world) const {
    int picked_up = 0;
    for (int each = treasures_.first; each < treasures_.end; ++each) {
      if (TypeOf(world, each) == kNone) {
        Generator& generator = world.generator[1];
        generator.Random();  // Against a chance to come back that is 1.
        world.position[each] = World::Anywhere(generator, 0.95);
        SetType(world, each, generator.Integers(0, types_));
        continue;
      }
      for (int agent = 0; agent < collectors_.end; ++agent) {
        if (TypeOf(world, agent) != kNone || !Touch(world, agent, each)) {
          continue;
        }
        SetType(world, agent, TypeOf(world, each));
        SetType(world, each, kNone);
        world.position[each] = kAway;
        ++picked_up;
        break;
      }
    }
    return picked_up;
  }

  // Returns how many treasures were delivered.
  int Deliver(const World& world) const {
    int delivered = 0;
    for (int agent = 0; agent < collectors_.end; ++agent) {
      const int held = TypeOf(world, agent);
      if (held != kNone && Touch(world, agent, deposits_.first + held)) {
        SetType(world, agent, kNone);
        ++delivered;
      }
    }
    return delivered;
  }

  // To its deposit, or else to the nearest treasure.
  double CollectorDistance(const World& world, int agent) const {
    const int held = TypeOf(world, agent);
    if (held != kNone) return world.Distance(agent, deposits_.first + held);
    const double distance = DistanceToNearest(
        world, agent, treasures_, [](int type) { return type != kNone; });
    return distance == kUnlimited ? 0 : distance;
  }

  // To the nearest collector with its type, or else to the middle of all.
  double DepositDistance(const World& world, int agent) const {
    const double distance = DistanceToNearest(
        world, agent, collectors_,
        [&](int type) { return type == agent - deposits_.first; });
    if (distance != kUnlimited) return distance;
    Vector sum{};
    for (int each = 0; each < collectors_.end; ++each) {
      sum += world.position[each];
    }
    return Length(sum / static_cast<double>(collectors_.size()) -
                  world.position[agent]);
  }

  int types_;
  Group collectors_, deposits_, treasures_;
  Sights sights_;
};

const RegisterScenario treasure("collect_treasure_v1", Make<CollectTreasure>);

}  // namespace
}  // namespace ep2::mpe
