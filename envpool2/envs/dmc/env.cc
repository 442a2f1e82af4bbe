#include "envpool2/envs/dmc/env.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <stdexcept>

#include "envpool2/sim/mujoco/control_space.h"
#include "envpool2/sim/mujoco/options.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::dmc {
namespace {

using physics::kStateParts;
using physics::simd::Lane;
using physics::simd::RowList;

constexpr int64_t kBulkyBytes = 64 << 10;

// Python edits the suite's XML for the task.
physics::Model CompileGiven(Spec& spec) {
  const std::string path = physics::InternalText(spec, "_path");
  return physics::Compile(path, physics::InternalText(spec, "_xml"),
                          physics::TuningThatParamsAllow(spec));
}

void DeclareTimeLimit(Spec& spec, double default_seconds, double frame_seconds,
                      int frame_skip) {
  const double seconds = spec.LimitOption("time_limit", default_seconds);
  if (seconds <= 0) throw std::invalid_argument("time_limit must be positive");
  const double steps = std::ceil(seconds / frame_seconds / frame_skip);
  spec.MaxEpisodeSteps(steps <= INT32_MAX ? static_cast<int32_t>(steps) : 0);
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
  const OptionValue camera = physics::DeclareRenderOption(spec, "camera_id", 0);
  const physics::FrameFormat format{
      .width = 320, .height = 240, .step_seconds = frame_seconds * frame_skip};
  pixels.emplace(spec, *model, format,
                 [&] { return physics::CameraOf(*model, camera); });

  std::vector<double> values;
  View view(values, &fields);
  rules->Observe(*BorrowData(), view);
  std::vector<physics::Pixels::OwnField> own;
  for (const physics::ViewField& field : fields) {
    own.push_back({field.key, Box(EP2_FLOAT64, field.Shape())});
  }
  pixels->DeclareObservation(spec, std::move(own));
  spec.Action(physics::ControlSpace(*model, mjMAXVAL));
  params = physics::DeclareParams(spec, *model);
  derived = physics::DerivedFields::Declare<Env>(
      spec, *this, physics::DerivedFields::kMotionAndSensors);
  ArrayNames varying = rules->Arranges();
  for (std::string& name : physics::ExtraInPhysics(params)) {
    varying.push_back(std::move(name));
  }
  engine = physics::simd::Engine::Declare(
      spec, *model,
      {
          .fields = rules->Reads(),
          .varying = varying,
          .refreshes = true,
          .senses_forces = rules->SensesForces(),
          .defers_collisions = rules->DefersCollisions(),
      });

  view_size = values.size();
  const size_t state_size = mj_stateSize(model.get(), kStateParts);
  EnvModel arranged(*model);
  rules->Arrange(std::vector<double>(rules->SceneSize()).data(), arranged);
  scene_is_bulky = !engine && arranged.bytes() > kBulkyBytes;
  bytes_of_data = physics::ResidentBytesOf(*BorrowData(), *model) +
                  (scene_is_bulky ? arranged.bytes() : 0);
  spec.AddBytesPerEnv((scene_is_bulky ? 0 : arranged.bytes()) +
                      sizeof(double) *
                          (state_size + rules->SceneSize() + view_size));
}

physics::Workspaces<physics::Data>::Loan Env::Config::BorrowData() const {
  return workspaces_.Borrow([this] { return physics::MakeData(*model); });
}

Env::Env(const Config& config)
    : config_(config),
      model_(*config.model),
      own_data_(config.engine
                    ? nullptr
                    : physics::TryOwnData(*config.model, config.bytes_of_data)),
      state_(own_data_ ? 0 : mj_stateSize(config.model.get(), kStateParts)),
      scene_(config.rules->SceneSize()),
      view_(config.view_size) {}

physics::StateArrays Env::State() {
  if (own_data_) return {*config_.model, *own_data_};
  return {*config_.model, state_.data()};
}

// Calls body(EnvModel&) on the model in which to arrange the scene.
template <typename Body>
void Env::WithModel(Body body) const {
  if (own_data_ || !config_.scene_is_bulky) return body(model_);
  EnvModel temporary(model_.get());
  arranged_ = false;
  body(temporary);
}

// Calls body(Simulation&) on data that holds the env's state.
template <typename Body>
void Env::InLibmujoco(Body body) {
  if (own_data_) {
    Simulation simulation(model_, *own_data_);
    return body(simulation);
  }
  const mjModel* model = config_.model.get();
  const auto data = config_.BorrowData();
  mj_setState(model, data.get(), state_.data(), kStateParts);
  prepared_ = false;
  try {
    WithModel([&](EnvModel& own) {
      Simulation simulation(own, *data);
      body(simulation);
    });
  } catch (...) {
    // A failed env is saved alike with an mjData of its own and without.
    mj_getState(model, data.get(), state_.data(), kStateParts);
    throw;
  }
  mj_getState(model, data.get(), state_.data(), kStateParts);
}

void Env::Reset(const Start& start) {
  if (start.seed) Reseed(*start.seed);
  arranged_ = prepared_ = false;
  InLibmujoco([&](Simulation& simulation) {
    simulation.Clear();
    config_.rules->Start({
        .simulation = simulation,
        .data = simulation.data(),
        .random = random_,
        .scene = scene_.data(),
        .seeded = start.seed != nullptr,
    });
    Arrange(simulation.model());
    if (const int steps = config_.rules->SettlingSteps(); steps > 0) {
      if (config_.engine) return;
      Step(simulation, steps, nullptr);
      simulation.data().time = 0;
    }
    BeginEpisode(simulation);
  });
}

Outcome Env::Advance(const Row& action) {
  Outcome total;
  InLibmujoco([&](Simulation& simulation) {
    Arrange(simulation.model());
    for (int frame = 0; frame < config_.frame_skip && !total.ending; ++frame) {
      Step(simulation, config_.substeps, action.Field<double>(0));
      const Outcome outcome =
          Score(simulation.model().get(), simulation.data());
      total = {total.reward + outcome.reward, outcome.ending};
    }
    Look(simulation.data());
  });
  return total;
}

void Env::Enter(Lane lane, const double* controls) {
  Arrange(model_);
  lane.Enter(model_.get(), State(), controls);
}

void Env::Prefetch(const physics::simd::Lanes& lanes) const {
  __builtin_prefetch(&arranged_);
  physics::simd::Prefetch(state_);
  physics::simd::Prefetch(view_);
  lanes.Expect(model_.get());
}

Outcome Env::Leave(Lane lane, const double* controls) {
  Outcome outcome;
  const auto finish = [&](const mjData& data) {
    Look(data);
    outcome = Score(model_.get(), data);
  };
  if (const mjData* data = lane.Leave(State())) {
    finish(*data);
  } else {
    InLibmujoco([&](Simulation& simulation) {
      Step(simulation, config_.substeps, controls);
      finish(simulation.data());
    });
  }
  return outcome;
}

void Env::LeaveSettled(Lane lane) {
  const bool is_deferred = !lane.Leave(State());
  InLibmujoco([&](Simulation& simulation) {
    if (is_deferred) Step(simulation, config_.rules->SettlingSteps(), nullptr);
    simulation.data().time = 0;
    BeginEpisode(simulation);
  });
}

void Env::Observe(const Row& fields) const {
  const physics::Pixels& pixels = *config_.pixels;
  physics::WriteView(config_.fields, view_.data(), pixels, fields);
  if (!pixels.are_observed()) return;
  WithModel([&](EnvModel& model) {
    Arrange(model);
    pixels.Observe(fields, model.get(), Posture());
  });
}

void Env::Render(uint8_t* rgb) const {
  WithModel([&](EnvModel& model) {
    Arrange(model);
    config_.pixels->Render(rgb, model.get(), Posture());
  });
}

physics::Posture Env::Posture() const {
  return {.qpos = own_data_ ? own_data_->qpos : physics::QposIn(state_.data())};
}

// The pool replaces what a refused snapshot leaves behind, by another snapshot
// or a seeded reset.
void Env::Snapshot(Archive& archive) {
  std::vector<double> last_scene;
  if (archive.loading()) last_scene = scene_;
  archive.Field("generator", random_);
  State().Snapshot(archive);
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
  if (model_.HasParams(config_.params, values)) return;
  arranged_ = prepared_ = false;
  model_.SetParams(config_.params, values, *config_.BorrowData());
}

// As after a reset, the actuators are off for this observation.
void Env::Refresh() {
  InLibmujoco([&](Simulation& simulation) {
    Arrange(simulation.model());
    BeginEpisode(simulation);
  });
}

void Env::Inspect(const physics::Inspector& inspect) {
  InLibmujoco([&](Simulation& simulation) {
    Arrange(simulation.model());
    std::fill_n(simulation.data().ctrl, config_.model->nu, 0);
    inspect(simulation.model().get(), simulation.data());
  });
}

void Env::Arrange(EnvModel& model) const {
  if (!arranged_) config_.rules->Arrange(scene_.data(), model);
  arranged_ = true;
}

// Null controls are zeros.
void Env::Step(Simulation& simulation, int steps, const double* controls) {
  if (!prepared_) simulation.PrepareStep();
  prepared_ = true;
  double* ctrl = simulation.data().ctrl;
  for (int i = 0; i < config_.model->nu; ++i)
    ctrl[i] = controls ? controls[i] : 0;
  simulation.Step(steps, config_.rules->SensesForces());
}

void Env::BeginEpisode(Simulation& simulation) {
  prepared_ = false;
  simulation.Settle();
  Look(simulation.data());
}

Outcome Env::Score(const mjModel& model, const mjData& data) const {
  Outcome outcome{.reward = config_.rules->Reward(model, data)};
  if (config_.rules->Ends(data)) outcome.ending = EP2_TERMINATED;
  return outcome;
}

void Env::Look(const mjData& data) {
  View view(view_);
  config_.rules->Observe(data, view);
}

void Envs::Reset(const ep2_tile& tile, const ep2_reset_args& args) {
  Objects::Reset(tile, args);
  const int steps = config_.rules->SettlingSteps();
  if (!config_.engine || steps == 0) return;
  RowList rows;
  for (int i = 0; i < args.num_rows; ++i) {
    if (IsStarted(tile, args.rows[i])) rows.push_back(args.rows[i]);
  }
  config_.engine->Step(
      tile, rows, steps,
      [&](int row, Lane lane) { At(tile, row).Enter(lane, nullptr); },
      [&](int row, Lane lane) { At(tile, row).LeaveSettled(lane); });
}

void Envs::Advance(const ep2_tile& tile, const ep2_advance_args& args) {
  if (!config_.engine) return Objects::Advance(tile, args);
  const auto controls = [&](int row) {
    return Row(args.action, actions_, row).Field<double>(0);
  };
  RowList rows = physics::simd::BeginAdvance(tile, args);
  for (int frame = 0; frame < config_.frame_skip; ++frame) {
    RowList going_on;
    config_.engine->Step(
        tile, rows, config_.substeps,
        [&](int row, Lane lane) { At(tile, row).Enter(lane, controls(row)); },
        [&](int row, Lane lane) {
          const Outcome outcome = At(tile, row).Leave(lane, controls(row));
          args.reward[row] += outcome.reward;
          args.ending[row] = outcome.ending;
          if (!outcome.ending) going_on.push_back(row);
        },
        [&](int row, const auto& lanes) { At(tile, row).Prefetch(lanes); });
    rows = going_on;
  }
}

}  // namespace ep2::dmc
