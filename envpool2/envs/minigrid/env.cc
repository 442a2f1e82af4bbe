// The one env that runs every task: spaces, rewards and the step limit.
#include <cstring>
#include <deque>

#include "envpool2/envs/minigrid/rules.h"
#include "envpool2/envs/minigrid/view.h"
#include "envpool2/family.h"
#include "envpool2/objects.h"

namespace ep2::minigrid {
namespace {

constexpr int kFramesPerSecond = 10;

// None asks for the task's own limit.
int MaxStepsOption(Spec& spec, int usual) {
  const auto given = spec.Given("max_steps");
  if (!given || !given->is_none())
    return spec.IntOption("max_steps", usual, 1, INT32_MAX);
  return spec.Option("max_steps", usual,
                     [=](const OptionValue&) { return usual; });
}

class Env {
 public:
  struct Config {
    Config(Spec& spec, const RulesMaker& make)
        : rules(make(spec)), shape(rules->shape) {
      shape.max_steps = MaxStepsOption(spec, shape.max_steps);
      shape.see_through_walls =
          spec.BoolOption("see_through_walls", shape.see_through_walls);
      view_size = OddSizeOption(spec, "agent_view_size", kUsualViewSize, 3,
                                kMaxViewSize);
      // For the renderer.
      spec.BoolOption("highlight", true);
      spec.IntOption("tile_size", 32, 1, 256);
      spec.BoolOption("agent_pov", false);

      spec.Observation(Discrete(4), "direction");
      spec.Observation(Box(EP2_UINT8, {view_size, view_size, 3}, {0}, {255}),
                       "image");
      spec.Observation(Box(EP2_UINT8, {kMissionBytes}, {0}, {255}), "mission");
      spec.Action(Discrete(shape.num_actions));
      reports_position = spec.BoolOption("position_info", false);
      if (reports_position) spec.Info("agent_pos", EP2_INT32, {2});
      for (const char* name :
           {"highlight", "tile_size", "agent_pov", "position_info"}) {
        spec.NotInState(name);
      }
      spec.AddBytesPerEnv(Grid::NumStored(shape.width, shape.height, margin()) *
                              sizeof(Cell) +
                          shape.num_marks * sizeof(Point));
      spec.SteadyCost();
    }

    int margin() const { return view_size - 1; }

    std::unique_ptr<const Rules> rules;
    Shape shape;
    int view_size;
    bool reports_position;
  };

  explicit Env(const Config& config)
      : config_(config),
        world_(config.shape.width, config.shape.height, config.margin(),
               config.shape.num_marks) {}

  void Reset(const Start& start) {
    if (start.seed) Reseed(*start.seed);
    world_.grid.Clear();
    world_.agent = kNowhere;
    world_.carried = {};
    world_.steps = 0;
    Builder level(world_);
    config_.rules->Generate(level);
    if (!world_.grid[world_.agent].is_walkable()) {
      throw std::invalid_argument("these options put the agent on an object");
    }
  }

  Outcome Advance(const Row& action) {
    const double max_steps = config_.shape.max_steps;
    const double steps = ++world_.steps;
    const Verdict verdict =
        config_.rules->Step(world_, *action.Field<int32_t>(0));
    Outcome outcome;
    if (steps >= max_steps) outcome.ending = EP2_TRUNCATED;
    if (verdict == kGoesOn) return outcome;
    outcome.ending |= EP2_TERMINATED;
    if (verdict == kSuccess) outcome.reward = 1 - 0.9 * (steps / max_steps);
    if (verdict == kCrash) outcome.reward = -1;
    return outcome;
  }

  void Observe(const Row& fields) const {
    *fields.Field<int64_t>(0) = world_.direction;
    uint8_t* image = fields.Field<uint8_t>(1);
    const bool through_walls = config_.shape.see_through_walls;
    if (config_.view_size != kUsualViewSize) {
      DrawView(world_, config_.view_size, through_walls, image);
    } else if (through_walls) {
      DrawView(world_, kUsualViewSize, true, image);
    } else {
      DrawView(world_, kUsualViewSize, false, image);
    }
    std::memcpy(fields.Field<char>(2), world_.mission.data(), kMissionBytes);
    if (config_.reports_position) {
      fields.Field<int32_t>(3)[0] = world_.agent.x;
      fields.Field<int32_t>(3)[1] = world_.agent.y;
    }
  }

  void Snapshot(Archive& archive) { world_.Snapshot(archive); }
  void Reseed(const ep2_seed& seed) { world_.generator.Seed(seed); }

 private:
  const Config& config_;
  World world_;
};

}  // namespace

void AddTask(const std::string& name, RulesMaker make) {
  // Never freed, since a daemon thread may still step when the process exits.
  static auto& tasks = *new std::deque<Register<Objects<Env>>>;
  tasks.emplace_back(
      TaskFacts{.id = "MiniGrid-" + name, .render_fps = kFramesPerSecond},
      make);
}

}  // namespace ep2::minigrid
