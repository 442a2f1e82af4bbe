// The one env that runs every BabyAI task.
#include <algorithm>

#include "envpool2/envs/minigrid/adapter.h"
#include "envpool2/envs/minigrid/babyai/rules.h"
#include "envpool2/envs/minigrid/babyai/verifier.h"
#include "envpool2/envs/minigrid/observer.h"

namespace ep2::minigrid::babyai {
namespace {

// Returns whether it has made a level with a fair mission.
bool TryLevel(const Rules& rules, Builder& builder, Verifier& verifier) {
  Level level(builder, rules.layout.room_size);
  const Result instruction = rules.generate(level);
  if (!instruction) return false;
  const Instruction::Counts counts =
      verifier.Begin(builder.world, level.agents_room(), *instruction);
  if (verifier.IsPartlyDone()) return false;
  builder.SetMission({instruction->Words(counts)});
  if (rules.starts_carrying) verifier.HandOver(builder.world);
  return true;
}

// The builder's budget ends this, if no level does.
void Generate(const Rules& rules, Builder& builder, Verifier& verifier) {
  builder.gives_up_soon = true;
  while (true) {
    builder.StartOver();
    try {
      if (TryLevel(rules, builder, verifier)) return;
    } catch (const DeadEnd&) {
      // The next attempt goes on with the same random stream.
    }
    builder.SpendOnScan();
  }
}

std::optional<int> UsualLimit(const Rules& rules) {
  if (rules.steps_per_cell == 0) return std::nullopt;
  return rules.steps_per_cell * rules.layout.room_size * rules.layout.room_size;
}

class Env {
 public:
  struct Config {
    Config(Spec& spec, const RulesMaker& make)
        : rules(make(spec)),
          width(rules.layout.width()),
          height(rules.layout.height()),
          max_steps(MaxStepsOption(spec, UsualLimit(rules))),
          observer(spec, {.width = width,
                          .height = height,
                          .mission_bytes = kMissionBytes}),
          feasibility(extent(), [this](Builder& builder) {
            Verifier verifier(width, height);
            Generate(rules, builder, verifier);
          }) {
      spec.Action(Discrete(kDone + 1));
      spec.AddBytesPerEnv(World::HeapBytes(extent()) +
                          Verifier::HeapBytes(width, height));
      spec.SteadyCost();
    }

    Extent extent() const {
      return {.width = width,
              .height = height,
              .margin = observer.margin(),
              .mission_bytes = kMissionBytes};
    }

    int LimitFor(const Instruction& instruction) const {
      const Layout& layout = rules.layout;
      return max_steps.value_or(instruction.CountErrands() * layout.room_size *
                                layout.room_size * layout.rows *
                                layout.columns);
    }

    const Rules rules;
    const int width, height;
    const std::optional<int> max_steps;
    const Observer observer;
    const Feasibility feasibility;
  };

  explicit Env(const Config& config)
      : config_(config),
        world_(config.extent()),
        verifier_(config.width, config.height) {}

  void Reset(const Start& start) {
    if (start.seed) Reseed(*start.seed);
    Builder builder(world_, config_.feasibility);
    Generate(config_.rules, builder, verifier_);
    FindLimit();
  }

  Outcome Advance(const Row& action) {
    return world_.Conclude(verifier_.Step(world_, *action.Field<int32_t>(0)),
                           max_steps_);
  }

  __attribute__((always_inline)) void Observe(const Row& fields) const {
    config_.observer.Observe(world_, world_.mission.size(), fields);
  }

  void Snapshot(Archive& archive) {
    world_.Snapshot(archive);
    verifier_.Snapshot(archive);
    if (archive.loading()) FindLimit();
  }

  void Refresh() { verifier_.Refresh(world_); }
  void Render(uint8_t* rgb) const { config_.observer.Render(world_, rgb); }
  void Reseed(const ep2_seed& seed) { world_.generator.Seed(seed); }

 private:
  // A loaded instruction may have no errand.
  void FindLimit() {
    max_steps_ = std::max(config_.LimitFor(verifier_.instruction()), 1);
  }

  const Config& config_;
  World world_;
  Verifier verifier_;
  int max_steps_ = 1;
};

}  // namespace

void Add(const std::string& name, RulesMaker make) {
  RegisterTask<Env>("BabyAI-" + name, make);
}

}  // namespace ep2::minigrid::babyai
