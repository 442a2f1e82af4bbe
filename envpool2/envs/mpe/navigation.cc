// Silent agents of one team that must get to certain places.
#include <algorithm>
#include <cmath>

#include "envpool2/envs/mpe/assignment.h"
#include "envpool2/envs/mpe/scenario.h"
#include "envpool2/envs/mpe/sight.h"

namespace ep2::mpe {
namespace {

constexpr double kPi = 3.14159265358979323846;

Vector Direction(double angle) {
  return Vector{std::cos(angle), std::sin(angle)};
}

// One agent goes to one landmark.
class Simple : public Scenario {
 public:
  explicit Simple(Spec&) {
    AddAgents("agent", 1, {});
    AddLandmarks(1, {});
  }

  bool Judge(const World& world, double* rewards) const override {
    rewards[0] = -world.SquaredDistance(0, 1);
    return false;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    out.Put(world.velocity[agent]);
    PutOffsets(world, agent, landmarks(), out);
    return out;
  }
};

// The agents cover all landmarks, and keep clear of each other.
class Spread : public Scenario {
 public:
  explicit Spread(Spec& spec) {
    const int count = CountOption(spec, "N", 3, 1);
    AddAgents("agent", count, {.radius = kRadius, .solid = true});
    AddLandmarks(count, {});
    local_ratio_ = LocalRatio(spec);
    DeclareCurriculum(spec, 2);
    terminates_ = spec.BoolOption("terminate_on_success", false);
    sights_ = Sights::Declare(spec, *this);
    DeclareMeasures({4});
  }

  bool Judge(const World& world, double* rewards) const override {
    return WithCount(agents().end, [&](auto count) {
      const Cover cover = CoverOf(world, count);
      const double team = -cover.distance * (1 - local_ratio_);
      const bool bumps_cost = !facts_.stages || world.stage >= 1;
      const double cost = bumps_cost ? local_ratio_ : 0;
      for (int agent = 0; agent < count; ++agent) {
        rewards[agent] = team - Bumps(world, agent, count) * cost;
      }
      return terminates_ && cover.covered == count;
    });
  }

  void ObserveAll(const World& world, float* all,
                  size_t stride) const override {
    if (!sights_.agents.SeesAll() || !sights_.landmarks.SeesAll()) {
      return Scenario::ObserveAll(world, all, stride);
    }
    WithCount(agents().end, [&](auto count) {
      for (int agent = 0; agent < count; ++agent) {
        Writer out(all + agent * stride);
        out.Put(world.velocity[agent]);
        out.Put(world.position[agent]);
        PutOffsets(world, agent, {count, 2 * count}, out);
        PutOffsets(world, agent, {0, agent}, out);
        PutOffsets(world, agent, {agent + 1, count}, out);
      }
    });
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    out.Put(world.velocity[agent]);
    out.Put(world.position[agent]);
    sights_.landmarks.PutOffsets(world, agent, out);
    sights_.agents.PutOffsets(world, agent, out);
    // Room for two words from each of the others, who never speak.
    out.Skip(2 * sights_.agents.Slots(agent));
    return out;
  }

  void Measure(const World& world, int agent, double* out) const override {
    const Cover cover = CoverOf(world, agents().end);
    const int bumps = Bumps(world, agent, agents().end);
    out[0] = -cover.distance - bumps;
    out[1] = bumps;
    out[2] = cover.distance;
    out[3] = cover.covered;
  }

 private:
  struct Cover {
    double distance = 0;  // from each landmark to its nearest agent, in all
    int covered = 0;
  };

  static constexpr double kRadius = 0.15;

  // As Touches, with no branch. The root of a square is below two radii just if
  // the square is below this.
  static int Bumps(const World& world, int agent, int count) {
    constexpr double kSquaredReach = 0.08999999999999998;
    int bumps = 0;
    for (int other = 0; other < count; ++other) {
      if (other == agent) continue;
      bumps += world.SquaredDistance(agent, other) < kSquaredReach;
    }
    return bumps;
  }

  static Cover CoverOf(const World& world, int count) {
    Cover cover;
    for (int each = count; each < 2 * count; ++each) {
      const double distance = world.DistanceToNearest(each, {0, count});
      cover.distance += distance;
      cover.covered += distance < 0.1;
    }
    return cover;
  }

  double local_ratio_;
  bool terminates_;
  Sights sights_;
};

// The agents take up a figure, in whichever order is the shortest way there.
class Figure : public Scenario {
 public:
  Figure(Spec& spec, double radius) {
    AddAgents("agent", CountOption(spec, "N", 4, 1),
              {.radius = radius, .solid = true});
    terminates_ = spec.BoolOption("terminate_on_success", false);
  }

  bool Judge(const World& world, double* rewards) const override {
    const int count = agents().size();
    Vector places[kMostOfAKind];
    LayOut(world, places);
    const auto distance = [&](int agent, int place) {
      return Length(world.position[agent] - places[place]);
    };
    int agent_at[kMostOfAKind];
    Assign(count, distance, agent_at);
    double total = 0, farthest = 0;
    for (int place = 0; place < count; ++place) {
      const double left = distance(agent_at[place], place);
      total += std::min(left, 2.0);
      farthest = std::max(farthest, left);
    }
    std::fill_n(rewards, count, -total / count);
    return terminates_ && farthest < 0.05;
  }

  Writer Observe(const World& world, int agent, Writer out) const override {
    out.Put(world.velocity[agent]);
    out.Put(world.position[agent]);
    PutOffsets(world, agent, landmarks(), out);
    return out;
  }

 private:
  // Writes as many places as there are agents.
  virtual void LayOut(const World& world, Vector* places) const = 0;

  bool terminates_;
};

// A circle around the landmark, which starts at the agent of the least angle.
class Formation : public Figure {
 public:
  explicit Formation(Spec& spec) : Figure(spec, /*radius=*/0.05) {
    AddLandmarks(1, {.radius = 0.03});
  }

  void Reset(const World& world) const override {
    world.Scatter(agents(), 1);
    world.Scatter(landmarks(), 0.5);
  }

 private:
  void LayOut(const World& world, Vector* places) const override {
    const int count = agents().size();
    const Vector center = world.position[landmarks().first];
    double start = kUnlimited;
    for (int agent = 0; agent < count; ++agent) {
      const Vector offset = world.position[agent] - center;
      const double angle = std::atan2(offset[1], offset[0]);
      start = std::min(start, angle < 0 ? angle + 2 * kPi : angle);
    }
    for (int i = 0; i < count; ++i) {
      places[i] = center + 0.5 * Direction(start + i * (2 * kPi / count));
    }
  }
};

// A line from one landmark to the other.
class Line : public Figure {
 public:
  explicit Line(Spec& spec) : Figure(spec, /*radius=*/0.03) {
    AddLandmarks(2, {.radius = 0.02});
  }

  void Reset(const World& world) const override {
    world.Scatter(agents(), 1);
    Vector* const ends = world.position + landmarks().first;
    ends[0] = World::Anywhere(*world.generator, 0.25);
    // The line turns until it fits, as it does towards the farthest corner.
    double angle = world.generator->Uniform(0, 2 * kPi);
    do {
      ends[1] = ends[0] + 1.25 * Direction(angle);
      angle += 5 * (kPi / 180);
    } while (std::fabs(ends[1][0]) >= 1 || std::fabs(ends[1][1]) >= 1);
  }

 private:
  void LayOut(const World& world, Vector* places) const override {
    const Vector* const ends = world.position + landmarks().first;
    const double gaps = std::max(agents().size() - 1, 1);
    for (int i = 0; i < agents().size(); ++i) {
      places[i] = ends[0] + i / gaps * (ends[1] - ends[0]);
    }
  }
};

const RegisterScenario simple("simple_v3", Make<Simple>);
const RegisterScenario spread("simple_spread_v4", Make<Spread>);
const RegisterScenario formation("simple_formation_v2", Make<Formation>);
const RegisterScenario line("simple_line_v2", Make<Line>);

}  // namespace
}  // namespace ep2::mpe
