// The one env that runs every MiniGrid task.
#include <stdexcept>

#include "envpool2/envs/minigrid/adapter.h"
#include "envpool2/envs/minigrid/observer.h"
#include "envpool2/envs/minigrid/rules.h"

namespace ep2::minigrid {
namespace {

constexpr int kMissionBytes = 96;

class Env {
 public:
  struct Config {
    Config(Spec& spec, const RulesMaker& make)
        : rules(make(spec)),
          max_steps(*MaxStepsOption(spec, rules->shape.max_steps)),
          observer(spec, {.width = rules->shape.width,
                          .height = rules->shape.height,
                          .mission_bytes = kMissionBytes,
                          .see_through_walls = rules->shape.see_through_walls}),
          feasibility(extent(), [this](Builder& level) { Generate(level); }) {
      spec.Action(Discrete(rules->shape.num_actions));
      spec.AddBytesPerEnv(World::HeapBytes(extent()));
      spec.SteadyCost();
    }

    Extent extent() const {
      return {.width = rules->shape.width,
              .height = rules->shape.height,
              .margin = observer.margin(),
              .mission_bytes = kMissionBytes,
              .num_marks = rules->shape.num_marks};
    }

    void Generate(Builder& level) const {
      level.StartOver();
      rules->Generate(level);
    }

    const std::unique_ptr<const Rules> rules;
    const int max_steps;
    const Observer observer;
    const Feasibility feasibility;
  };

  explicit Env(const Config& config)
      : config_(config), world_(config.extent()) {}

  void Reset(const Start& start) {
    if (start.seed) Reseed(*start.seed);
    Builder level(world_, config_.feasibility);
    config_.Generate(level);
    if (!world_.grid[world_.agent].is_walkable()) {
      throw std::invalid_argument("these options put the agent on an object");
    }
  }

  Outcome Advance(const Row& action) {
    return world_.Conclude(
        config_.rules->Step(world_, *action.Field<int32_t>(0)),
        config_.max_steps);
  }

  __attribute__((always_inline)) void Observe(const Row& fields) const {
    config_.observer.Observe(world_, kMissionBytes, fields);
  }

  void Render(uint8_t* rgb) const { config_.observer.Render(world_, rgb); }
  void Snapshot(Archive& archive) { world_.Snapshot(archive); }
  void Reseed(const ep2_seed& seed) { world_.generator.Seed(seed); }

 private:
  const Config& config_;
  World world_;
};

}  // namespace

void AddTask(const std::string& name, RulesMaker make) {
  RegisterTask<Env>("MiniGrid-" + name, make);
}

}  // namespace ep2::minigrid
