#include "envpool2/envs/metaworld/catalogue.h"

#include <stdexcept>

#include "envpool2/mt19937.h"

namespace ep2::metaworld {
namespace {

// The stream of numpy.random.RandomState(seed).
using Twister = Mt19937<Renewal::kAllWords>;

Vec3 PointIn(const Range& range, Twister& twister) {
  Vec3 point;
  for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
    point.*axis = twister.Uniform(range.low.*axis, range.high.*axis);
  }
  return point;
}

Draw DrawOnce(const Task& task, Twister& twister) {
  Draw draw;
  do {
    draw.object = PointIn(task.objects, twister);
    if (task.goals) draw.goal = PointIn(*task.goals, twister);
    draw.goal = task.fixed_target.value_or(draw.goal);
  } while (Distance(draw.object, draw.goal, kFromAbove) < task.apart);
  return draw;
}

std::vector<Draw> DrawMany(const Task& task, Twister& twister, int count) {
  std::vector<Draw> draws(count);
  for (Draw& draw : draws) {
    // A reset of the reference sets the scene twice.
    DrawOnce(task, twister);
    draw = DrawOnce(task, twister);
  }
  return draws;
}

const std::vector<Task>& AllTasks() {
  // Never freed, since a daemon thread may still step when the process exits.
  static const auto& all = *[] {
    auto* tasks = new std::vector<Task>;
    for (const auto kind : {ButtonTasks, CarryingTasks, MechanismTasks,
                            PushingTasks, ToolTasks}) {
      for (const Task& task : kind()) tasks->push_back(task);
    }
    return tasks;
  }();
  return all;
}

// Each word is a name without its version.
constexpr char kMt10[] =
    "reach push pick-place door-open drawer-open drawer-close "
    "button-press-topdown peg-insert-side window-open window-close ";
constexpr char kMt50[] =
    "assembly basketball bin-picking box-close button-press-topdown "
    "button-press-topdown-wall button-press button-press-wall coffee-button "
    "coffee-pull coffee-push dial-turn disassemble door-close door-lock "
    "door-open door-unlock hand-insert drawer-close drawer-open faucet-open "
    "faucet-close hammer handle-press-side handle-press handle-pull-side "
    "handle-pull lever-pull pick-place-wall pick-out-of-hole pick-place "
    "plate-slide plate-slide-side plate-slide-back plate-slide-back-side "
    "peg-insert-side peg-unplug-side soccer stick-push stick-pull push "
    "push-wall push-back reach reach-wall shelf-place sweep-into sweep "
    "window-open window-close ";

}  // namespace

std::vector<std::string> NamesIn(const std::string& benchmark) {
  if (benchmark != "MT10" && benchmark != "MT50") {
    throw std::invalid_argument(
        "benchmark must be 'MT1', 'MT10' or 'MT50', got '" + benchmark + "'");
  }
  const std::string words = benchmark == "MT10" ? kMt10 : kMt50;
  std::vector<std::string> names;
  for (size_t start = 0, end; start < words.size(); start = end + 1) {
    end = words.find(' ', start);
    names.push_back(words.substr(start, end - start) + "-v3");
  }
  return names;
}

const Task& TaskNamed(const std::string& name) {
  for (const Task& task : AllTasks()) {
    if (name == task.name) return task;
  }
  throw std::invalid_argument("Meta-World has no task '" + name + "'");
}

std::vector<Draw> DrawGoals(const Task& task, const std::string& benchmark,
                            uint32_t seed, int count) {
  Twister twister(seed);
  if (benchmark == "MT1") return DrawMany(task, twister, count);
  for (const std::string& name : NamesIn(benchmark)) {
    std::vector<Draw> draws = DrawMany(TaskNamed(name), twister, count);
    if (name == task.name) return draws;
  }
  throw std::invalid_argument(benchmark + " has no task '" + task.name + "'");
}

}  // namespace ep2::metaworld
