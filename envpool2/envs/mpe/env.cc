// Runs a scenario for the pool: the spaces, the actions and the saved states.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "envpool2/agents.h"
#include "envpool2/envs/mpe/scenario.h"
#include "envpool2/family.h"

namespace ep2::mpe {
namespace {

// Rest, left, right, down and up.
constexpr int kMoves = 5;
constexpr Vector kPushOfMove[kMoves] = {
    {0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}};
// Of what set_fields takes, and of what loads, which leaves room to drift.
constexpr double kLargestSet = 1e6;
constexpr double kLargestLoaded = 1e30;

// A scenario with the options that all have, and the sizes that follow.
struct Task {
  Task(Spec& spec, std::unique_ptr<Scenario> (*make)(Spec&));

  std::unique_ptr<const Scenario> scenario;
  const Scenario::Facts& facts;
  const int agents, entities;
  int speakers = 0;
  bool continuous, shows_state;
  std::vector<int> observed;  // each agent's length
  size_t longest_observed = 0, longest_action = 1;
  int64_t state_length = 0;
  size_t measured = 0;  // values of one agent's benchmark_data, if it is shown

 private:
  void DeclareSpaces(Spec& spec);
};

// The states of many envs. Each array has the same number of items for each.
class Storage {
 public:
  Storage(const Task& task, size_t count)
      : task_(task),
        vectors_each_(task.entities + task.agents),
        numbers_each_(kMessage + task.speakers * task.facts.words),
        choices_each_(task.facts.choices.size()),
        generators_each_(1 + task.facts.draws_in_steps),
        vectors_(count * vectors_each_),
        numbers_(count * numbers_each_),
        choices_(count * choices_each_),
        generators_(count * generators_each_) {}

  size_t BytesPerEnv() const {
    return vectors_each_ * sizeof(Vector) + numbers_each_ * sizeof(double) +
           choices_each_ * sizeof(int32_t) +
           generators_each_ * sizeof(Generator);
  }

  World At(size_t slot) {
    Vector* const vectors = &vectors_[slot * vectors_each_];
    return {.position = vectors,
            .velocity = vectors + task_.entities,
            .message = Numbers(slot) + kMessage,
            .choice = choices_.data() + slot * choices_each_,
            .generator = &generators_[slot * generators_each_],
            .stage = Numbers(slot)[kStage]};
  }

  void SetStage(size_t slot, double stage) { Numbers(slot)[kStage] = stage; }

  void Seed(size_t slot, const ep2_seed& seed) {
    Generator* const generators = At(slot).generator;
    generators->Seed(seed);
    if (task_.facts.draws_in_steps) generators[1] = generators[0];
  }

  void Reset(size_t slot) {
    const World world = At(slot);
    std::fill_n(world.velocity, task_.agents, Vector{});
    std::fill_n(world.message, numbers_each_ - kMessage, 0);
    task_.scenario->Reset(world);
    double extent = 0;
    for (int entity = 0; entity < task_.entities; ++entity) {
      const Vector at = world.position[entity];
      extent = std::max({extent, std::fabs(at[0]), std::fabs(at[1])});
    }
    Numbers(slot)[kStartExtent] = extent;
  }

  void Snapshot(size_t slot, Archive& archive) {
    const World world = At(slot);
    archive.Field("generator", world.generator[0]);
    if (task_.facts.draws_in_steps) {
      archive.Field("step_generator", world.generator[1]);
    }
    const auto numbers = [&](const char* name, void* start, int rows,
                             int columns, Archive::Access access) {
      auto* const values = static_cast<double*>(start);
      archive.Array(name, values, {rows, columns}, access);
      archive.Limit(-kLargestSet, kLargestSet);
      if (archive.loading()) RequireSane(values, rows * columns, name);
    };
    numbers("position", world.position, task_.entities, 2, Archive::kWritable);
    numbers("velocity", world.velocity, task_.agents, 2, Archive::kWritable);
    if (task_.speakers) {
      numbers("message", world.message, task_.speakers, task_.facts.words,
              Archive::kReadable);
    }
    numbers("start_extent", Numbers(slot) + kStartExtent, 1, 1,
            Archive::kHidden);
    if (choices_each_) {
      archive.Array("choices", world.choice,
                    {static_cast<int64_t>(choices_each_)});
      if (archive.loading()) RequireChoices(world.choice);
    }
  }

 private:
  // The places in an env's numbers. A frame's zoom depends on how far from the
  // middle the entities were at the reset.
  enum { kStage, kStartExtent, kMessage };

  double* Numbers(size_t slot) { return &numbers_[slot * numbers_each_]; }

  // Each of these two leaves an env that is safe to observe when it throws.
  static void RequireSane(double* values, int count, const char* name) {
    bool sane = true;
    for (int i = 0; i < count; ++i) {
      sane &= std::fabs(values[i]) <= kLargestLoaded;
    }
    if (!sane) std::fill_n(values, count, 0);
    RequireValid(sane, name);
  }

  void RequireChoices(int32_t* choices) const {
    bool valid = true;
    for (size_t i = 0; i < choices_each_; ++i) {
      valid &= 0 <= choices[i] && choices[i] < task_.facts.choices[i];
    }
    if (!valid) std::fill_n(choices, choices_each_, 0);
    RequireValid(valid, "choice");
  }

  const Task& task_;
  const size_t vectors_each_, numbers_each_, choices_each_, generators_each_;
  std::vector<Vector> vectors_;
  std::vector<double> numbers_;
  std::vector<int32_t> choices_;
  std::vector<Generator> generators_;
};

Task::Task(Spec& spec, std::unique_ptr<Scenario> (*make)(Spec&))
    : scenario(make(spec)),
      facts(scenario->facts()),
      agents(scenario->agents().end),
      entities(scenario->landmarks().end) {
  while (speakers < agents && scenario->body(speakers).speaks) ++speakers;
  spec.MaxEpisodeSteps(
      static_cast<int32_t>(spec.IntOption("max_cycles", 25, 1, INT32_MAX)));
  continuous = spec.BoolOption("continuous_actions", false);
  spec.BoolOption("dynamic_rescaling", true);  // The renderer reads it.
  const bool benchmarks = spec.BoolOption("benchmark_data", false);
  for (const char* name :
       {"max_cycles", "dynamic_rescaling", "benchmark_data"}) {
    spec.NotInState(name);
  }
  DeclareSpaces(spec);

  for (const int length : observed) state_length += length;
  shows_state = DeclareStateInfo(spec, EP2_FLOAT32, {state_length});
  if (benchmarks && facts.has_measures) {
    std::vector<int64_t> shape{agents};
    measured = 1;
    for (const int64_t extent : facts.measures) {
      shape.push_back(extent);
      measured *= extent;
    }
    spec.StepInfo("benchmark_data", EP2_FLOAT64, shape);
  }
}

void Task::DeclareSpaces(Spec& spec) {
  // An observation is as long as the scenario makes it. No slot has more than
  // 16 values, and what comes beside the slots takes less than a third group.
  std::vector<float> room(3 * 16 * kMostLandmarks);
  Storage blank(*this, 1);
  std::vector<AgentSpec> specs;
  for (int agent = 0; agent < agents; ++agent) {
    const Writer end =
        scenario->Observe(blank.At(0), agent, Writer(room.data()));
    observed.push_back(static_cast<int>(end.end() - room.data()));
    longest_observed = std::max<size_t>(longest_observed, observed.back());

    const Body& body = scenario->body(agent);
    const int moves = body.moves ? kMoves : 0;
    const int words = body.speaks ? facts.words : 0;
    if (continuous) {
      longest_action = std::max<size_t>(longest_action, moves + words);
    }
    specs.push_back({scenario->name(agent), Box(EP2_FLOAT32, {observed.back()}),
                     continuous
                         ? Box(EP2_FLOAT32, {moves + words}, {0}, {1})
                         : Discrete(std::max(moves, 1) * std::max(words, 1))});
  }
  DeclareAgents(spec, specs);
}

// The adapter for Register.
class Worlds {
 public:
  using Config = Task;

  static void Declare(Spec& spec) { spec.SteadyCost(); }

  static void DeclareState(Spec& spec, const Task& task) {
    Storage blank(task, 1);
    spec.AddBytesPerEnv(blank.BytesPerEnv());
    spec.DeclareSnapshot([&](Archive& archive) { blank.Snapshot(0, archive); });
  }

  Worlds(const Task& task, const ep2_spec& spec, int32_t num_envs)
      : task_(task),
        scenario_(*task.scenario),
        state_bytes_(spec.state_bytes),
        storage_(task, num_envs) {}

  void Reset(const ep2_tile& tile, const ep2_reset_args& args) {
    for (int i = 0; i < args.num_rows; ++i) {
      const int slot = tile.first + args.rows[i];
      if (args.seeds && args.seeds[i]) storage_.Seed(slot, *args.seeds[i]);
      storage_.Reset(slot);
    }
  }

  void Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) {
    for (int row = 0; row < tile.count; ++row) {
      if (seeds[row]) storage_.Seed(tile.first + row, *seeds[row]);
    }
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    if (task_.continuous) {
      AdvanceWith(tile, args, static_cast<const float*>(args.action[0]));
    } else {
      AdvanceWith(tile, args, static_cast<const int32_t*>(args.action[0]));
    }
  }

  void Observe(const ep2_tile& tile, void* const* fields) const {
    ObserveRows(tile, 0, tile.count, fields);
  }

  void ObserveRow(const ep2_tile& tile, int row, void* const* fields) const {
    ObserveRows(tile, row, row + 1, fields);
  }

  void Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) const {
    for (int row = 0; row < tile.count; ++row) {
      Slot slot{storage_, tile.first + row};
      Archive::Save(slot, rows + row * stride, state_bytes_);
    }
  }

  void Load(const ep2_tile& tile, const uint8_t* rows, int64_t stride) {
    for (int row = 0; row < tile.count; ++row) {
      Slot slot{storage_, tile.first + row};
      Contain(tile, row,
              [&] { Archive::Load(slot, rows + row * stride, state_bytes_); });
    }
  }

  void SetParams(const ep2_tile& tile, int row, const double* values) {
    if (task_.facts.stages) storage_.SetStage(tile.first + row, values[0]);
  }

 private:
  struct Slot {
    Storage& storage;
    int index;

    void Snapshot(Archive& archive) { storage.Snapshot(index, archive); }
  };

  // Each writes the agent's message, if it speaks, and returns its push.
  Vector Act(const World& world, int agent, const int32_t* action) const {
    const Body& body = scenario_.body(agent);
    if (!body.speaks) return kPushOfMove[*action];
    double* const message = world.message + agent * task_.facts.words;
    std::fill_n(message, task_.facts.words, 0);
    message[body.moves ? *action / kMoves : *action] = 1;
    return body.moves ? kPushOfMove[*action % kMoves] : Vector{};
  }

  Vector Act(const World& world, int agent, const float* action) const {
    const Body& body = scenario_.body(agent);
    const auto clipped = [&](int i) { return std::clamp(action[i], 0.f, 1.f); };
    for (int word = 0; body.speaks && word < task_.facts.words; ++word) {
      world.message[agent * task_.facts.words + word] =
          clipped((body.moves ? kMoves : 0) + word);
    }
    if (!body.moves) return Vector{};
    return Vector{clipped(2) - clipped(1), clipped(4) - clipped(3)};
  }

  template <typename Action>
  void AdvanceWith(const ep2_tile& tile, const ep2_advance_args& args,
                   const Action* actions) {
    const Group slowed = task_.facts.slowed;
    const size_t width = task_.longest_action;
    std::fill_n(args.ending, tile.count * task_.agents, 0);
    WithCount(task_.agents, [&](auto agents) {
      for (int row = 0; row < tile.count; ++row) {
        if (!args.live[row]) continue;
        Contain(tile, row, [&] {
          const World world = storage_.At(tile.first + row);
          const size_t first = row * agents;
          const double pace = slowed.size() ? scenario_.Pace(world) : 1;
          Vector force[kMostAgents];
          for (int agent = 0; agent < agents; ++agent) {
            force[agent] =
                Act(world, agent, actions + (first + agent) * width) *
                scenario_.body(agent).thrust;
          }
          // MPE2 slows the thrust first. It is a power of two, so no bit
          // differs.
          for (int agent = slowed.first; agent < slowed.end; ++agent)
            force[agent] *= pace;
          scenario_.Move(world, force, slowed, pace);
          if (scenario_.Judge(world, args.reward + first)) {
            std::fill_n(args.ending + first, int{agents},
                        EP2_TERMINATED | kOutranksTimeLimit);
          }
        });
      }
    });
  }

  void ObserveRows(const ep2_tile& tile, int first, int end,
                   void* const* fields) const {
    const size_t longest = task_.longest_observed;
    const size_t each = task_.agents * longest;
    float* const start = static_cast<float*>(*fields++) + first * each;
    std::fill_n(start, (end - first) * each, 0);
    for (int row = first; row < end; ++row) {
      scenario_.ObserveAll(storage_.At(tile.first + row),
                           start + (row - first) * each, longest);
    }
    if (task_.shows_state) {
      JoinObservations(start, first, end, static_cast<float*>(*fields++));
    }
    if (task_.measured)
      Measure(tile, first, end, static_cast<double*>(*fields));
  }

  // MPE2's state() is all observations, without their padding.
  void JoinObservations(const float* padded, int first, int end,
                        float* states) const {
    states += first * task_.state_length;
    for (int row = first; row < end; ++row) {
      for (const int length : task_.observed) {
        states = std::copy_n(padded, length, states);
        padded += task_.longest_observed;
      }
    }
  }

  void Measure(const ep2_tile& tile, int first, int end, double* out) const {
    const size_t each = task_.agents * task_.measured;
    out += first * each;
    std::fill_n(out, (end - first) * each, 0);
    for (int row = first; row < end; ++row) {
      const World world = storage_.At(tile.first + row);
      for (int agent = 0; agent < task_.agents; ++agent) {
        scenario_.Measure(world, agent, out);
        out += task_.measured;
      }
    }
  }

  const Task& task_;
  const Scenario& scenario_;
  const size_t state_bytes_;
  // A World can always write, also where it is only read.
  mutable Storage storage_;
};

}  // namespace

RegisterScenario::RegisterScenario(const char* name,
                                   std::unique_ptr<Scenario> (*make)(Spec&)) {
  // Never freed, since a daemon thread may still step when the process exits.
  static auto& registered = *new std::deque<Register<Worlds>>;
  registered.emplace_back(TaskFacts{.id = std::string("MPE/") + name,
                                    .max_episode_steps = 25,
                                    .render_fps = 10,
                                    .attributes = {{"multi_agent", true}}},
                          make);
}

}  // namespace ep2::mpe
