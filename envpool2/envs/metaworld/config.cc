#include "envpool2/envs/metaworld/config.h"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>

#include "envpool2/envs/metaworld/catalogue.h"
#include "envpool2/envs/metaworld/env.h"
#include "envpool2/sim/mujoco/gymnasium_camera.h"
#include "envpool2/sim/mujoco/options.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::metaworld {
namespace {

constexpr int kMostGoals = 10'000, kMostTasks = 10'000;

std::vector<Draw> DeclareGoals(Spec& spec, const Task& task) {
  const uint32_t seed = spec.IntOption("task_seed", 42, 0, UINT32_MAX);
  const int count = spec.IntOption("num_goals", 50, 1, kMostGoals);
  return DrawGoals(task, spec.TextOption("benchmark", "MT1"), seed, count);
}

std::vector<double> DeclareOneHot(Spec& spec) {
  const bool is_used = spec.BoolOption("use_one_hot", false);
  const int count = spec.IntOption("num_tasks", 1, 1, kMostTasks);
  const int id = spec.IntOption("env_id", 0, 0, kMostTasks - 1);
  if (!is_used) return {};
  if (id >= count) {
    throw std::invalid_argument("env_id must be below num_tasks, which is " +
                                std::to_string(count) + ", got " +
                                std::to_string(id));
  }
  std::vector<double> one_hot(count);
  one_hot[id] = 1;
  return one_hot;
}

// Programs pass these, although each has only one value here.
void DeclareFixedOptions(Spec& spec) {
  if (spec.TextOption("reward_function_version", "v2") != "v2") {
    throw std::invalid_argument(
        "reward_function_version must be 'v2': the older rewards are only in "
        "the reference, which from_gymnasium can run");
  }
  spec.Option("engine", "mujoco", [](const OptionValue& given) {
    if (given.AsText() == "mujoco" || given.AsText() == "auto") return "mujoco";
    throw std::invalid_argument(
        "engine must be 'mujoco' or 'auto', since the SIMD engine lacks the "
        "weld equality that moves the hand, got " +
        given.Show());
  });
  spec.NotInState("engine");
}

physics::Model CompileGiven(Spec& spec) {
  const std::string path = physics::InternalText(spec, "_path");
  physics::Model model =
      physics::Compile(path, physics::InternalText(spec, "_xml"),
                       physics::TuningThatParamsAllow(spec));
  // The weld holds the hand right at the mocap body, with this scale of torque.
  constexpr double kWeld[] = {0, 0, 0, 0, 0, 0, -1, 0, 0, 0, 5};
  if (model->neq != 1 || model->nmocap != 1) {
    throw std::invalid_argument(path + " is not a model of Meta-World");
  }
  std::copy(std::begin(kWeld), std::end(kWeld), model->eq_data);
  return model;
}

int IdOrNone(const mjModel& model, mjtObj type, const char* name) {
  return name ? physics::IdOf(model, type, name) : -1;
}

Space ObservationSpace(size_t one_hot) {
  std::vector<double> low(kObservationSize, -kInfinity);
  std::vector<double> high(kObservationSize, kInfinity);
  low.insert(low.end(), one_hot, 0);
  high.insert(high.end(), one_hot, 1);
  return Box(EP2_FLOAT64, {static_cast<int64_t>(low.size())}, low, high);
}

}  // namespace

Config::Config(Spec& spec)
    : task(TaskNamed(spec.TextOption("env_name", "reach-v3"))),
      goals(DeclareGoals(spec, task)),
      hides_goal(spec.BoolOption("partially_observable", false)),
      ends_at_success(spec.BoolOption("terminate_on_success", false)),
      one_hot(DeclareOneHot(spec)),
      model(CompileGiven(spec)),
      fixture(IdOrNone(*model, mjOBJ_BODY, task.fixture.body)),
      marker(IdOrNone(*model, mjOBJ_SITE, task.marker.site)),
      starts_(goals.size()) {
  if (physics::TuningThatParamsAllow(spec) != physics::Tuning::kNone) {
    stepper.emplace(*model);
  }
  DeclareFixedOptions(spec);
  const OptionValue id = physics::DeclareRenderOption(spec, "camera_id");
  const OptionValue name = physics::DeclareRenderOption(spec, "camera_name");
  const physics::FrameFormat format{
      .width = 480,
      .height = 480,
      .step_seconds = kSubsteps * model->opt.timestep};
  pixels.emplace(spec, *model, format,
                 [&] { return physics::GymnasiumCamera(*model, id, name); });
  pixels->DeclareObservation(spec, {{"", ObservationSpace(one_hot.size())}});
  spec.Action(SymmetricBox({1, 1, 1, 1}));
  for (const char* key : kInfoKeys) spec.StepInfo(key, EP2_FLOAT64);
  params = physics::DeclareParams(spec, *model);
  derived_ = physics::DerivedFields::Declare<Env>(
      spec, *this, physics::DerivedFields::kMotionAndSensors);
  const int numbers = mj_stateSize(model.get(), physics::kStateParts) +
                      3 * (model->nbody + model->nsite);
  spec.AddBytesPerEnv(sizeof(mjModel) + sizeof(double) * numbers);
}

physics::Workspaces<physics::Data>::Loan Config::BorrowData() const {
  return workspaces_.Borrow([this] { return physics::MakeData(*model); });
}

const Situation* Config::KnownStart(int goal) const {
  const std::lock_guard lock(starts_mutex_);
  return starts_[goal].get();
}

void Config::KeepStart(int goal, const Situation& start) const {
  const std::lock_guard lock(starts_mutex_);
  if (!starts_[goal]) starts_[goal] = std::make_unique<Situation>(start);
}

}  // namespace ep2::metaworld
