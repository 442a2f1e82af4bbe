// The one env that runs every task: spaces, rewards and the step limit.
#include <cstring>
#include <deque>

#include "envpool2/envs/minigrid/task.h"
#include "envpool2/envs/minigrid/view.h"
#include "envpool2/family.h"
#include "envpool2/objects.h"

namespace ep2::minigrid {
namespace {

constexpr int kFramesPerSecond = 10;

class Env {
 public:
  struct Config {
    Config(Spec& spec, const TaskMaker& make)
        : task(make(spec)), shape(task->shape) {
      shape.max_steps = static_cast<int>(
          spec.IntOption("max_steps", shape.max_steps, 1, INT32_MAX));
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
      state_bytes =
          World::StateBytes(shape.width, shape.height, shape.num_marks);
      spec.StateBytes(state_bytes);
      spec.AddBytesPerEnv(Grid::NumStored(shape.width, shape.height, margin()) *
                              sizeof(Cell) +
                          shape.num_marks * sizeof(Point));
      spec.SteadyCost();
    }

    int margin() const { return view_size - 1; }

    std::unique_ptr<const Task> task;
    Shape shape;
    int view_size;
    bool reports_position;
    size_t state_bytes;
  };

  explicit Env(const Config& config)
      : config_(config),
        world_(config.shape.width, config.shape.height, config.margin(),
               config.shape.num_marks) {}

  void Reset(const Start& start) {
    if (start.seed) world_.generator.Seed(*start.seed);
    world_.grid.Clear();
    world_.agent = kNowhere;
    world_.carried = {};
    world_.steps = 0;
    Builder level(world_);
    config_.task->Generate(level);
    if (!world_.grid[world_.agent].is_walkable()) {
      throw std::invalid_argument("these options put the agent on an object");
    }
  }

  Outcome Advance(const Row& action) {
    const double max_steps = config_.shape.max_steps;
    const double steps = ++world_.steps;
    const Verdict verdict =
        config_.task->Step(world_, *action.Field<int32_t>(0));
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

  void Save(uint8_t* bytes) const {
    ByteWriter out(bytes, config_.state_bytes);
    world_.Save(out);
  }

  void Load(const uint8_t* bytes) {
    ByteReader in(bytes, config_.state_bytes);
    world_.Load(in);
  }

 private:
  const Config& config_;
  World world_;
};

std::deque<Register<Objects<Env>>> registered;

const struct AllTasks {
  AllTasks() {
    AddNavigationTasks();
    AddObjectTasks();
    AddDoorTasks();
    AddMultiRoomTasks();
    AddRoomGridTasks();
  }
} all_tasks;

}  // namespace

void AddTask(const std::string& name, TaskMaker make) {
  registered.emplace_back(
      TaskFacts{"MiniGrid-" + name, 0, kNoThreshold, kFramesPerSecond}, make);
}

}  // namespace ep2::minigrid
