// A task is a scenario: its entities, where they start, what each agent sees
// and what it earns. Actions, physics and saved states are the same for all.
#ifndef ENVPOOL2_ENVS_MPE_SCENARIO_H_
#define ENVPOOL2_ENVS_MPE_SCENARIO_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "envpool2/envs/mpe/world.h"
#include "envpool2/spec.h"

namespace ep2::mpe {

using Color = std::array<double, 3>;

// Fills an observation from its start. It is all zeros beforehand.
class Writer {
 public:
  explicit Writer(float* start) : at_(start) {}

  void Put(double value) { *at_++ = static_cast<float>(value); }
  void Put(Vector vector) {
    // Unlike memcpy, this tells the compiler that only floats change.
    typedef float Floats __attribute__((vector_size(8), aligned(4)));
    *reinterpret_cast<Floats*>(at_) = __builtin_convertvector(vector, Floats);
    at_ += 2;
  }
  void Put(const double* values, int count) {
    for (int i = 0; i < count; ++i) Put(values[i]);
  }
  void Put(const Color& color) { Put(color.data(), 3); }
  // An index outside [0, count) leaves all zeros.
  void PutOneHot(int index, int count) {
    if (0 <= index && index < count) at_[index] = 1;
    at_ += count;
  }
  // Passes over `count` values, and returns a writer that may fill them.
  Writer Skip(int count) { return Writer(std::exchange(at_, at_ + count)); }

  float* end() const { return at_; }

 private:
  float* at_;
};

class Scenario : public Physics {
 public:
  // The constructor of each scenario sets those that it needs.
  struct Facts {
    int words = 0;  // that a speaker has
    // How many values each of World::choice can have.
    std::vector<int32_t> choices;
    bool draws_in_steps = false;
    int stages = 0;  // of its curriculum, if that is on
    Group slowed;    // the agents to whom Pace applies
    // The shape of one agent's benchmark_data, if there is any.
    bool has_measures = false;
    std::vector<int64_t> measures;
  };

  virtual ~Scenario() = default;
  const Facts& facts() const { return facts_; }

  // Makes the choices and places the entities, in the order of MPE2's draws.
  virtual void Reset(const World& world) const {
    for (size_t i = 0; i < facts_.choices.size(); ++i) {
      world.choice[i] = world.generator->Integers(0, facts_.choices[i]);
    }
    world.Scatter({0, landmarks().end}, 1);
  }
  virtual double Pace(const World&) const { return 1; }
  // Applies the game's rules after the entities have moved, and writes each
  // agent's reward. Returns whether the episode terminates.
  virtual bool Judge(const World& world, double* rewards) const = 0;
  // The length must be the same in every world. Returns `out` at its end.
  virtual Writer Observe(const World& world, int agent, Writer out) const = 0;
  // For each agent, `stride` values apart.
  virtual void ObserveAll(const World& world, float* out, size_t stride) const {
    for (int agent = 0; agent < agents().end; ++agent) {
      Observe(world, agent, Writer(out + agent * stride));
    }
  }
  // Writes benchmark_data, over zeros.
  virtual void Measure(const World&, int /*agent*/, double* /*out*/) const {}

 protected:
  static int CountOption(Spec& spec, const char* name, int value, int least) {
    return static_cast<int>(spec.IntOption(name, value, least, kMostOfAKind));
  }

  // The option local_ratio: the weight of an agent's own reward against the
  // team's.
  static double LocalRatio(Spec& spec);

  // The option curriculum and, if it is on, the parameter curriculum_stage.
  void DeclareCurriculum(Spec& spec, int stages);

  void DeclareMeasures(std::vector<int64_t> shape) {
    facts_.has_measures = true;
    facts_.measures = std::move(shape);
  }

  // Where each of the group is, seen from the agent.
  static void PutOffsets(const World& world, int agent, Group group,
                         Writer& out) {
    for (int entity = group.first; entity < group.end; ++entity) {
      out.Put(world.position[entity] - world.position[agent]);
    }
  }

  Facts facts_;
};

// A scenario's file ends with one of these, such as
//   const RegisterScenario spread("simple_spread_v4", Make<Spread>);
struct RegisterScenario {
  RegisterScenario(const char* name, std::unique_ptr<Scenario> (*make)(Spec&));
};

template <typename Rules>
std::unique_ptr<Scenario> Make(Spec& spec) {
  return std::make_unique<Rules>(spec);
}

}  // namespace ep2::mpe

#endif  // ENVPOOL2_ENVS_MPE_SCENARIO_H_
