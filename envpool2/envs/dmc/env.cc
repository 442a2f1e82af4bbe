#include "envpool2/envs/dmc/env.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "envpool2/sim/mujoco/options.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::dmc {
namespace {

using physics::kStateParts;

// Python edits the suite's XML for the task.
physics::Model CompileGiven(Spec& spec) {
  const std::string path = physics::InternalText(spec, "_path");
  return physics::Compile(path, physics::InternalText(spec, "_xml"),
                          physics::Tuning::kSkipNeedlessWork);
}

void DeclareTimeLimit(Spec& spec, double default_seconds, double frame_seconds,
                      int frame_skip) {
  const double seconds = spec.LimitOption("time_limit", default_seconds);
  if (seconds <= 0) throw std::invalid_argument("time_limit must be positive");
  const double steps = std::ceil(seconds / frame_seconds / frame_skip);
  spec.MaxEpisodeSteps(steps <= INT32_MAX ? static_cast<int32_t>(steps) : 0);
}

Space ActionSpace(const mjModel& model) {
  std::vector<double> low, high;
  for (int i = 0; i < model.nu; ++i) {
    const bool limited = model.actuator_ctrllimited[i];
    low.push_back(limited ? model.actuator_ctrlrange[2 * i] : -mjMAXVAL);
    high.push_back(limited ? model.actuator_ctrlrange[2 * i + 1] : mjMAXVAL);
  }
  return Box(EP2_FLOAT64, {model.nu}, low, high);
}

}  // namespace

Env::Config::Config(Spec& spec, const Recipe& recipe)
    : model(CompileGiven(spec)) {
  const double timestep = model->opt.timestep;
  substeps = std::max(1L, std::lround(recipe.control_timestep / timestep));
  frame_skip = spec.IntOption("frame_skip", 1, 1, physics::kMostFrames);
  const double frame_seconds = timestep * substeps;
  DeclareTimeLimit(spec, recipe.time_limit, frame_seconds, frame_skip);
  rules = recipe.rules({.spec = spec, .model = *model});
  physics::DeclareFrames(spec, {.width = 320,
                                .height = 240,
                                .step_seconds = frame_seconds * frame_skip});
  physics::DeclareRenderOption(spec, "camera_id", 0);

  std::vector<double> values;
  View view(values, &fields);
  rules->Observe(*physics::MakeData(*model), view);
  for (const physics::ViewField& field : fields) {
    spec.Observation(Box(EP2_FLOAT64, field.Shape()), field.key);
  }
  spec.Action(ActionSpace(*model));
  physics::DeclareParams(spec, *model);

  view_size = values.size();
  const int64_t kept_bytes = sizeof(double) * (rules->SceneSize() + view_size);
  spec.AddBytesPerEnv(kept_bytes + physics::ResidentBytesOfData(*model));
}

Env::Env(const Config& config)
    : config_(config),
      simulation_(*config.model),
      scene_(config.rules->SceneSize()),
      view_(config.view_size) {}

void Env::Reset(const Start& start) {
  if (start.seed) Reseed(*start.seed);
  arranged_ = prepared_ = false;
  simulation_.Clear();
  config_.rules->Start({
      .simulation = simulation_,
      .data = simulation_.data(),
      .random = random_,
      .scene = scene_.data(),
      .seeded = start.seed != nullptr,
  });
  config_.rules->Arrange(scene_.data(), simulation_.model());
  arranged_ = true;
  simulation_.Settle();
  Look();
}

Outcome Env::Advance(const Row& action) {
  const Rules& rules = *config_.rules;
  if (!arranged_) rules.Arrange(scene_.data(), simulation_.model());
  if (!prepared_) simulation_.PrepareStep();
  arranged_ = prepared_ = true;

  mjData& data = simulation_.data();
  std::copy_n(action.Field<double>(0), config_.model->nu, data.ctrl);
  Outcome outcome;
  for (int frame = 0; frame < config_.frame_skip && !outcome.ending; ++frame) {
    simulation_.Step(config_.substeps, rules.SensesForces());
    outcome.reward += rules.Reward(simulation_.model().get(), data);
    if (rules.Ends(data)) outcome.ending = EP2_TERMINATED;
  }
  Look();
  return outcome;
}

void Env::Observe(const Row& fields) const {
  physics::WriteView(config_.fields, view_.data(), fields);
}

// What a refused snapshot leaves behind is replaced by the seeded reset that
// the pool then requires.
void Env::Snapshot(Archive& archive) {
  std::vector<double> last_scene;
  if (archive.loading()) last_scene = scene_;
  archive.Field("generator", random_);
  physics::StateArrays(*config_.model, simulation_.data()).Snapshot(archive);
  archive.Field("scene", scene_);
  archive.Field("view", view_);
  if (!archive.loading()) return;
  archive.Require(std::none_of(scene_.begin(), scene_.end(), mju_isBad),
                  "scene");
  arranged_ = arranged_ && scene_ == last_scene;
  prepared_ = false;
}

void Env::Reseed(const ep2_seed& seed) { random_.Seed(seed); }

void Env::SetParams(const double* values) {
  if (simulation_.model().HasParams(values)) return;
  const mjModel* model = config_.model.get();
  mjData& data = simulation_.data();
  std::vector<double> state(mj_stateSize(model, kStateParts));
  mj_getState(model, &data, state.data(), kStateParts);
  arranged_ = prepared_ = false;
  simulation_.model().SetParams(values, data);
  mj_setState(model, &data, state.data(), kStateParts);
}

void Env::Look() {
  View view(view_);
  config_.rules->Observe(simulation_.data(), view);
}

}  // namespace ep2::dmc
