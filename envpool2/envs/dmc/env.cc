#include "envpool2/envs/dmc/env.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "envpool2/sim/mujoco/snapshot.h"

namespace ep2::dmc {
namespace {

using physics::kStateParts;

// Python edits the suite's XML for the task.
physics::Model CompileGiven(Spec& spec) {
  const std::string path = spec.TextOption("_path", "");
  return physics::Compile(path, spec.TextOption("_xml", ""),
                          physics::Tuning::kSkipNeedlessWork);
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
  if (spec.LimitOption("time_limit", recipe.time_limit) <= 0) {
    throw std::invalid_argument("time_limit must be positive");
  }
  spec.RealOption("_frame_seconds", timestep * substeps);
  spec.RealOption("_step_seconds", timestep * substeps * frame_skip);
  rules = recipe.make_rules({spec, *model});

  std::vector<double> values;
  View view(values, &fields);
  rules->Observe(*physics::MakeData(*model), view);
  for (const physics::ViewField& field : fields) {
    spec.Observation(Box(EP2_FLOAT64, field.Shape()), field.key);
  }
  spec.Action(ActionSpace(*model));
  physics::DeclareParams(spec, *model);

  state_size = mj_stateSize(model.get(), kStateParts);
  view_size = values.size();
  const int64_t kept_bytes = sizeof(double) * (rules->SceneSize() + view_size);
  spec.StateBytes(sizeof(LegacyRandom) + sizeof(double) * state_size +
                  kept_bytes);
  spec.AddBytesPerEnv(kept_bytes + physics::ResidentBytesOfData(*model));
}

Env::Env(const Config& config)
    : config_(config),
      simulation_(*config.model),
      scene_(config.rules->SceneSize()),
      view_(config.view_size) {}

void Env::Reset(const Start& start) {
  if (start.seed) random_.Seed(*start.seed);
  arranged_ = prepared_ = false;
  simulation_.Clear();
  config_.rules->Start({simulation_, simulation_.data(), random_, scene_.data(),
                        start.seed != nullptr});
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

void Env::Save(uint8_t* bytes) const {
  physics::SnapshotWriter writer(bytes);
  writer.Write(random_).Write(State()).Write(scene_).Write(view_);
}

void Env::Load(const uint8_t* bytes) {
  LegacyRandom random;
  std::vector<double> state(config_.state_size), scene(scene_.size());
  physics::SnapshotReader reader(bytes);
  reader.Read(random).Read(state).Read(scene);
  if (!random.IsValid() || std::any_of(scene.begin(), scene.end(), mju_isBad)) {
    throw std::invalid_argument("the saved generator or scene is not valid");
  }
  reader.Read(view_);
  random_ = random;
  arranged_ = arranged_ && scene == scene_;
  scene_ = std::move(scene);
  SetState(state);
}

void Env::SetParams(const double* values) {
  if (simulation_.model().HasParams(values)) return;
  const std::vector<double> state = State();
  arranged_ = false;
  simulation_.model().SetParams(values, simulation_.data());
  SetState(state);
}

std::vector<double> Env::State() const {
  std::vector<double> state(config_.state_size);
  mj_getState(config_.model.get(), &simulation_.data(), state.data(),
              kStateParts);
  return state;
}

void Env::SetState(const std::vector<double>& state) {
  mj_setState(config_.model.get(), &simulation_.data(), state.data(),
              kStateParts);
  prepared_ = false;
}

void Env::Look() {
  View view(view_);
  config_.rules->Observe(simulation_.data(), view);
}

}  // namespace ep2::dmc
