// Adversaries against good agents. The adversaries come first.
#include <algorithm>
#include <bitset>
#include <cmath>
#include <stdexcept>

#include "envpool2/envs/mpe/scenario.h"
#include "envpool2/envs/mpe/sight.h"

namespace ep2::mpe {
namespace {

// One adversary must work out which landmark is the goal, the one choice.
class HiddenGoal : public Scenario {
 protected:
  static constexpr int kAdversary = 0;

  int Goal(const World& world) const {
    return landmarks().first + world.choice[0];
  }

  // How much nearer to the goal the best good agent is than the adversary.
  double Lead(const World& world) const {
    return world.Distance(kAdversary, Goal(world)) -
           world.DistanceToNearest(Goal(world), good_);
  }

  Group good_;
  Sights sights_;
};

// The good agents spread out, so as not to give the goal away.
class Adversary : public HiddenGoal {
 public:
  explicit Adversary(Spec& spec) {
    const int count = CountOption(spec, "N", 2, 1);
    AddAgents("adversary", 1, {.radius = 0.15});
    good_ = AddAgents("agent", count, {.radius = 0.15});
    AddLandmarks(count, {.radius = 0.08});
    facts_.choices = {count};
    sights_ = Sights::Declare(spec, *this);
    DeclareMeasures({count + 1});
  }

  bool Judge(const World& world, double* rewards) const override {
    rewards[kAdversary] = -world.Distance(kAdversary, Goal(world));
    std::fill_n(rewards + good_.first, good_.size(), Lead(world));
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    if (agent != kAdversary) {
      out.Put(world.position[Goal(world)] - world.position[agent]);
    }
    sights_.landmarks.PutOffsets(world, agent, out);
    sights_.agents.PutOffsets(world, agent, out);
    return out;
  }

  void Measure(const World& world, int agent, double* out) const override {
    if (agent != kAdversary) {
      for (int each = landmarks().first; each < landmarks().end; ++each) {
        *out++ = world.SquaredDistance(agent, each);
      }
    }
    *out = world.SquaredDistance(agent, Goal(world));
  }
};

// The adversary shoves the good agent away from the goal.
class Push : public HiddenGoal {
 public:
  explicit Push(Spec& spec) {
    AddAgents("adversary", 1, {.solid = true});
    good_ = AddAgents("agent", 1, {.solid = true});
    AddLandmarks(2, {});
    facts_.choices = {2};
    sights_ = Sights::Declare(spec, *this);
  }

  bool Judge(const World& world, double* rewards) const override {
    rewards[kAdversary] = -Lead(world);
    rewards[good_.first] = -world.Distance(good_.first, Goal(world));
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    constexpr Color kOfAgent[] = {{0.25, 0.75, 0.25}, {0.25, 0.25, 0.75}};
    constexpr Color kOfLandmark[] = {{0.1, 0.9, 0.1}, {0.1, 0.1, 0.9}};
    out.Put(world.velocity[agent]);
    if (agent != kAdversary) {
      out.Put(world.position[Goal(world)] - world.position[agent]);
      out.Put(kOfAgent[world.choice[0]]);
    }
    sights_.landmarks.PutOffsets(world, agent, out);
    if (agent != kAdversary) {
      sights_.landmarks.ForEachSlot(world, agent, [&](int entity, bool seen) {
        out.Put(seen ? kOfLandmark[entity - landmarks().first] : Color{});
      });
    }
    sights_.agents.PutOffsets(world, agent, out);
    return out;
  }
};

// Slow adversaries hunt faster good agents, between obstacles.
class Chase : public Scenario {
 public:
  void Measure(const World& world, int agent, double* out) const override {
    if (hunters_.Has(agent)) *out = Touches(world, agent, prey_);
  }

 protected:
  static constexpr Body kHunter{
      .radius = 0.075, .solid = true, .thrust = 3, .max_speed = 1};
  static constexpr Body kObstacle{.radius = 0.2, .solid = true};

  Chase() { DeclareMeasures({}); }

  void AddPrey(int count, double radius) {
    hunters_ = agents();
    prey_ = AddAgents(
        "agent", count,
        {.radius = radius, .solid = true, .thrust = 4, .max_speed = 1.3});
  }

  // What it costs the prey to be near the edge of the arena, or beyond it.
  static double Straying(Vector position) {
    const auto along = [](double x) {
      if (x < 0.9) return 0.0;
      return x < 1 ? (x - 0.9) * 10 : std::min(std::exp(2 * x - 2), 10.0);
    };
    return along(std::fabs(position[0])) + along(std::fabs(position[1]));
  }

  // Only the prey's velocities show. Where any agent may have any slot, each
  // slot has room for one.
  bool HasVelocity(int entity) const {
    return sights_.agents.by_distance || prey_.Has(entity);
  }
  Vector SeenVelocity(const World& world, int entity, bool seen) const {
    return seen && prey_.Has(entity) ? world.velocity[entity] : Vector{};
  }

  Group hunters_, prey_;
  Sights sights_;
};

// With a curriculum, the one choice is the stage as it was at the reset.
class Tag : public Chase {
 public:
  explicit Tag(Spec& spec) {
    const int good = CountOption(spec, "num_good", 1, 0);
    AddAgents("adversary", CountOption(spec, "num_adversaries", 3, 0), kHunter);
    AddPrey(good, /*radius=*/0.05);
    if (agents().size() == 0) {
      throw std::invalid_argument("num_good and num_adversaries are both 0");
    }
    AddLandmarks(CountOption(spec, "num_obstacles", 2, 0), kObstacle);
    DeclareCurriculum(spec, 3);
    if (facts_.stages) {
      facts_.choices = {facts_.stages};
      facts_.slowed = prey_;
    }
    terminates_ = spec.BoolOption("terminate_on_success", false);
    sights_ = Sights::Declare(spec, *this);
  }

  void Reset(const World& world) const override {
    world.Scatter(agents(), 1);
    world.Scatter(landmarks(), 0.9);
    if (facts_.stages) world.choice[0] = static_cast<int32_t>(world.stage);
  }

  double Pace(const World& world) const override {
    return 0.5 + 0.25 * world.choice[0];
  }

  bool Judge(const World& world, double* rewards) const override {
    int catches = 0;
    bool all_caught = true;
    for (int agent = prey_.first; agent < prey_.end; ++agent) {
      const int caught = Touches(world, agent, hunters_);
      rewards[agent] = -10 * caught - Straying(world.position[agent]);
      catches += caught;
      all_caught &= caught > 0;
    }
    std::fill_n(rewards, hunters_.size(), 10 * catches);
    return terminates_ && all_caught;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    const Vector own = world.position[agent];
    out.Put(world.velocity[agent]);
    out.Put(own);
    sights_.landmarks.PutOffsets(world, agent, out);
    Writer offsets = out.Skip(2 * sights_.agents.Slots(agent));
    sights_.agents.ForEachSlot(world, agent, [&](int other, bool seen) {
      offsets.Put(seen ? world.position[other] - own : Vector{});
      if (HasVelocity(other)) out.Put(SeenVelocity(world, other, seen));
    });
    return out;
  }

 private:
  bool terminates_;
};

// The prey look for food and hide in forests. The hunters' leader sees into
// those, and can tell the others.
class WorldComm : public Chase {
 public:
  explicit WorldComm(Spec& spec) {
    const int good = CountOption(spec, "num_good", 2, 1);
    const int hunters = CountOption(spec, "num_adversaries", 4, 1);
    Body leader = kHunter;
    leader.speaks = true;
    AddAgents("leadadversary", 1, leader);
    AddAgents("adversary", hunters - 1, kHunter);
    AddPrey(good, /*radius=*/0.045);
    AddLandmarks(CountOption(spec, "num_obstacles", 1, 0), kObstacle);
    food_ = AddLandmarks(CountOption(spec, "num_food", 2, 1), {.radius = 0.03});
    forests_ =
        AddLandmarks(CountOption(spec, "num_forests", 2, 0), {.radius = 0.3});
    facts_.words = 4;
    sights_ = Sights::Declare(spec, *this);
  }

  void Reset(const World& world) const override {
    world.Scatter(agents(), 1);
    // MPE2 places the food and the forests twice.
    for (const Group group : {landmarks(), food_, forests_}) {
      world.Scatter(group, 0.9);
    }
  }

  bool Judge(const World& world, double* rewards) const override {
    int catches = 0;
    for (int agent = prey_.first; agent < prey_.end; ++agent) {
      const int caught = Touches(world, agent, hunters_);
      rewards[agent] = -5 * caught - 2 * Straying(world.position[agent]) +
                       2 * Touches(world, agent, food_) -
                       0.05 * world.DistanceToNearest(agent, food_);
      catches += caught;
    }
    for (int agent = 0; agent < hunters_.end; ++agent) {
      rewards[agent] =
          5 * catches - 0.1 * world.DistanceToNearest(agent, prey_);
    }
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    out.Put(world.velocity[agent]);
    out.Put(world.position[agent]);
    sights_.landmarks.PutOffsets(world, agent, out);
    if (sights_.landmarks.by_distance) {
      sights_.landmarks.ForEachSlot(world, agent, [&](int entity, bool seen) {
        out.Put(seen ? ColorOf(entity) : Color{});
      });
    }

    const Forests around = ForestsAround(world, agent);
    const auto put_forests = [&] {
      for (int i = 0; i < forests_.size(); ++i) out.Put(around[i] ? 1.0 : -1.0);
    };
    const auto is_hidden = [&](int other) {
      if (agent == kLeader) return false;
      const Forests theirs = ForestsAround(world, other);
      return (around | theirs).any() && (around & theirs).none();
    };
    const Sight& sight = sights_.agents;
    Writer offsets = out.Skip(2 * sight.Slots(agent));
    Writer roles = out.Skip(sight.by_distance ? 3 * sight.Slots(agent) : 0);
    if (prey_.Has(agent)) put_forests();
    sight.ForEachSlot(world, agent, is_hidden, [&](int other, bool seen) {
      offsets.Put(seen ? world.position[other] - world.position[agent]
                       : Vector{});
      if (sight.by_distance) roles.PutOneHot(seen ? RoleOf(other) : -1, 3);
      if (HasVelocity(other)) out.Put(SeenVelocity(world, other, seen));
    });
    if (hunters_.Has(agent)) {
      put_forests();
      out.Put(world.message, facts_.words);
    }
    return out;
  }

 private:
  static constexpr int kLeader = 0;
  using Forests = std::bitset<kMostOfAKind>;

  Forests ForestsAround(const World& world, int agent) const {
    Forests around;
    for (int i = 0; i < forests_.size(); ++i) {
      around[i] = Touch(world, agent, forests_.first + i);
    }
    return around;
  }

  Color ColorOf(int landmark) const {
    if (food_.Has(landmark)) return {0.15, 0.15, 0.65};
    if (forests_.Has(landmark)) return {0.6, 0.9, 0.6};
    return {0.25, 0.25, 0.25};
  }

  int RoleOf(int agent) const {
    if (prey_.Has(agent)) return 0;
    return agent == kLeader ? 2 : 1;
  }

  Group food_, forests_;
};

const RegisterScenario adversary("simple_adversary_v3", Make<Adversary>);
const RegisterScenario push("simple_push_v3", Make<Push>);
const RegisterScenario tag("simple_tag_v4", Make<Tag>);
const RegisterScenario world_comm("simple_world_comm_v3", Make<WorldComm>);

}  // namespace
}  // namespace ep2::mpe
