#include "envpool2/envs/mujoco/env.h"

#include <algorithm>
#include <string>

#include "envpool2/envs/mujoco/camera.h"
#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/options.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::mujoco {
namespace {

using physics::Guard;
using physics::kMostFrames;
using physics::kStateParts;

// Python finds Gymnasium's folder, and the place of a user's file.
physics::Model CompileChosen(Spec& spec, const Recipe& recipe, int version,
                             const std::optional<Scenario>& scenario) {
  const bool v5 = Options(spec, version).v5();
  const char* name =
      !v5 && recipe.v4_xml_file ? recipe.v4_xml_file : recipe.xml_file;
  const std::string usual = physics::InternalText(spec, "_folder") + "/" + name;
  std::string path;
  if (v5 || recipe.v4_takes_xml_file) {
    if (!scenario || !scenario->has_segments) spec.TextOption("xml_file", name);
    path = physics::InternalText(spec, "_path");
  }
  if (path.empty()) path = usual;
  const bool built_in = path == usual;
  return physics::Compile(
      path, "",
      built_in ? physics::TuningThatParamsAllow(spec) : physics::Tuning::kNone);
}

// Not ControlSpace: Gymnasium takes each range, even one that is not in force.
Space ActionSpace(const mjModel& model) {
  std::vector<double> low, high;
  for (int i = 0; i < model.nu; ++i) {
    low.push_back(model.actuator_ctrlrange[2 * i]);
    high.push_back(model.actuator_ctrlrange[2 * i + 1]);
  }
  return Box(EP2_FLOAT32, {model.nu}, low, high);
}

void Simulate(const mjModel& model, mjData& data, int frames) {
  for (int frame = 0; frame < frames; ++frame) mj_step(&model, &data);
  // mj_step would notice a diverged state only after it has been observed.
  physics::CheckState(model, data);
}

}  // namespace

Env::Config::Config(Spec& spec, const Recipe& recipe, int version,
                    const std::optional<Scenario>& scenario)
    : model(CompileChosen(spec, recipe, version, scenario)) {
  const Options options(spec, version);
  frame_skip =
      options.SinceV5().Int("frame_skip", recipe.frame_skip, 1, kMostFrames);
  step_seconds = model->opt.timestep * frame_skip;
  plain_state = physics::HasPlainState(*model);
  rules = recipe.rules(options, *model);
  pixels = DeclareDrawing(spec, *model, recipe.name, version, step_seconds);
  state_size = mj_stateSize(model.get(), kStateParts);
  RequireAtLeast(1, model->nu, "actuator");
  if (scenario) {
    if (pixels->are_observed()) {
      throw std::invalid_argument(
          "from_pixels is for tasks with one agent: MaMuJoCo's agents observe "
          "their joints");
    }
    team.emplace(spec, *model, scenario->usual_agent_conf);
  } else {
    spec.Action(ActionSpace(*model));
  }
  reads_contact_forces =
      rules->ReadsContactForces() || (team && team->ReadsContactForces());
  action_dtype = team ? team->action_dtype() : EP2_FLOAT32;
  DeclareFields(spec);
  params = physics::DeclareParams(spec, *model);
  DeclareEngine(spec);
  if (plain_state) {
    derived = physics::DerivedFields::Declare<Env>(
        spec, *this, physics::DerivedFields::kMotionAndSensors);
  }

  spec.AddBytesPerEnv(sizeof(double) *
                      (state_size + remembered_size + view_size));
  if (!plain_state) spec.AddBytesPerEnv(physics::ResidentBytesOfData(*model));
}

void Env::Config::DeclareFields(Spec& spec) {
  const Workspaces::Loan loan = BorrowData();
  const mjData& data = *loan;
  const Span remembered = rules->Remember(*model, data);
  const std::vector<float> action(model->nu);
  std::vector<double> values;
  View view(values, &fields);
  Look(*model, data, view);
  const size_t given_by_reset = fields.size();
  rules->Score({*model, data, remembered.values, action.data(), step_seconds,
                action_dtype},
               view);
  remembered_size = remembered.count;
  view_size = values.size();

  if (team)
    return team->DeclareSpaces(spec, *model, fields, given_by_reset - 1);
  pixels->DeclareObservation(spec, {{"", Box(EP2_FLOAT64, fields[0].Shape())}});
  for (size_t i = 1; i < fields.size(); ++i) {
    const auto declare = i < given_by_reset ? &Spec::Info : &Spec::StepInfo;
    (spec.*declare)(fields[i].key, fields[i].dtype, fields[i].Shape());
  }
}

void Env::Config::DeclareEngine(Spec& spec) {
  ArrayNames reads = rules->Reads();
  if (team) team->AddReads(reads);
  if (reads_contact_forces) reads.push_back("cfrc_ext");
  engine = physics::simd::Engine::Declare(
      spec, *model,
      {.fields = reads, .varying = physics::ExtraInPhysics(params)});
  const bool starts_alike = physics::ExtraInPhysics(params).empty();
  if (engine && reads.empty() && starts_alike) {
    // Beside that engine's steps, mj_resetData and mj_forward take long.
    plain_start.resize(state_size);
    mj_getState(model.get(), BorrowData().get(), plain_start.data(),
                kStateParts);
  }
}

Env::Workspaces::Loan Env::Config::BorrowData() const {
  return workspaces_.Borrow([this] { return physics::MakeData(*model); });
}

void Env::Config::Look(const mjModel& model, const mjData& data,
                       View& view) const {
  rules->Observe(model, data, view);
  if (team) team->Read(data, view);
}

Env::Env(const Config& config)
    : config_(config),
      model_(*config.model),
      own_data_(config.plain_state ? nullptr
                                   : physics::MakeData(*config.model)),
      state_(config.state_size),
      remembered_(config.remembered_size),
      view_(config.view_size) {}

void Env::Reset(const Start& start) {
  if (start.seed) Reseed(*start.seed);
  const mjModel& model = model_.get();
  const Workspaces::Loan loan = own_data_ ? nullptr : config_.BorrowData();
  mjData& data = own_data_ ? *own_data_ : *loan;
  Guard(model, data, [&] {
    const bool is_plain = !config_.plain_start.empty();
    if (is_plain) {
      mj_setState(&model, &data, config_.plain_start.data(), kStateParts);
    } else {
      mj_resetData(&model, &data);
    }
    config_.rules->Start(model, data, generator_);
    physics::CheckState(model, data);
    if (!is_plain) mj_forward(&model, &data);
  });
  View view(view_);
  config_.Look(model, data, view);
  view_.resize(config_.view_size);  // Zeros for the info of steps.
  Remember(data);
  mj_getState(&model, &data, state_.data(), kStateParts);
}

Outcome Env::Advance(const float* controls) {
  const mjModel& model = model_.get();
  const Workspaces::Loan loan = own_data_ ? nullptr : config_.BorrowData();
  mjData& data = own_data_ ? *own_data_ : *loan;
  Guard(model, data, [&] {
    if (!own_data_) mj_setState(&model, &data, state_.data(), kStateParts);
    std::copy_n(controls, model.nu, data.ctrl);
    if (model.nsensor > 0 && config_.plain_state) {
      // No task reads a sensor.
      Simulate(physics::Disabling(mjDSBL_SENSOR, model), data,
               config_.frame_skip);
    } else {
      Simulate(model, data, config_.frame_skip);
    }
    if (config_.reads_contact_forces) {
      mj_rnePostConstraint(&model, &data);
    }
  });
  mj_getState(&model, &data, state_.data(), kStateParts);
  return Score(data, controls);
}

void Env::Enter(physics::simd::Lane lane, const float* controls) {
  lane.Enter(model_.get(), {*config_.model, state_.data()}, controls);
}

void Env::Prefetch(const physics::simd::Lanes& lanes) const {
  for (const auto* values : {&state_, &remembered_, &view_}) {
    physics::simd::Prefetch(*values);
  }
  lanes.Expect(model_.get());
}

Outcome Env::Leave(physics::simd::Lane lane, const float* controls) {
  const mjData* data = lane.Leave({*config_.model, state_.data()});
  return data ? Score(*data, controls) : Advance(controls);
}

void Env::Observe(const Row& fields) const {
  if (config_.team) return config_.team->Write(view_.data(), fields);
  const physics::Pixels& pixels = *config_.pixels;
  physics::WriteView(config_.fields, view_.data(), pixels, fields);
  if (!pixels.are_observed()) return;
  pixels.Observe(fields, model_.get(), {physics::QposIn(state_.data())});
}

void Env::Render(uint8_t* rgb) const {
  config_.pixels->Render(rgb, model_.get(), {physics::QposIn(state_.data())});
}

void Env::Snapshot(Archive& archive) {
  if (!config_.plain_state) return;
  archive.Field("generator", generator_);
  if (archive.saving() || archive.loading()) {
    archive(state_);  // The same bytes, in one copy and not five.
  } else {
    physics::StateArrays(*config_.model, state_.data()).Snapshot(archive);
  }
  archive.Field("remembered", remembered_);
  archive.Field("view", view_);
}

void Env::Reseed(const ep2_seed& seed) { generator_.Seed(seed); }

void Env::SetParams(const double* values) {
  if (model_.HasParams(config_.params, values)) return;
  model_.SetParams(config_.params, values, *config_.BorrowData());
}

// As at a reset there are no controls and no contact forces. The info of the
// last step stays.
void Env::Refresh() {
  const mjModel& model = model_.get();
  const Workspaces::Loan data = config_.BorrowData();
  Guard(model, *data, [&] {
    mj_resetData(&model, data.get());
    mj_setState(&model, data.get(), state_.data(), kStateParts);
    mj_forward(&model, data.get());
  });
  std::vector<double> fresh;
  View view(fresh);
  config_.Look(model, *data, view);
  std::copy(fresh.begin(), fresh.end(), view_.begin());
  Remember(*data);
}

void Env::Inspect(const physics::Inspector& inspect) const {
  const mjModel& model = model_.get();
  const Workspaces::Loan data = config_.BorrowData();
  mj_setState(&model, data.get(), state_.data(), kStateParts);
  std::fill_n(data->ctrl, model.nu, 0);
  inspect(model, *data);
}

Outcome Env::Score(const mjData& data, const float* controls) {
  const mjModel& model = model_.get();
  View view(view_);
  config_.Look(model, data, view);
  const Outcome outcome =
      config_.rules->Score({model, data, remembered_.data(), controls,
                            config_.step_seconds, config_.action_dtype},
                           view);
  Remember(data);
  return outcome;
}

void Env::Remember(const mjData& data) {
  const Span remembered = config_.rules->Remember(model_.get(), data);
  std::copy_n(remembered.values, remembered.count, remembered_.data());
}

void Envs::Advance(const ep2_tile& tile, const ep2_advance_args& args) {
  if (!config_.team) return AdvanceRobots(tile, args);
  config_.team->Advance(tile, args, [&](const ep2_advance_args& of_robots) {
    AdvanceRobots(tile, of_robots);
  });
}

void Envs::AdvanceRobots(const ep2_tile& tile, const ep2_advance_args& args) {
  const physics::simd::RowList rows = physics::simd::BeginAdvance(tile, args);
  const auto controls = [&](int row) {
    return static_cast<const float*>(args.action[0]) + row * config_.model->nu;
  };
  const auto note = [&](int row, const Outcome& outcome) {
    args.reward[row] = outcome.reward;
    args.ending[row] = outcome.ending;
  };
  if (!config_.engine) {
    for (const int row : rows) {
      Contain(tile, row,
              [&] { note(row, At(tile, row).Advance(controls(row))); });
    }
    return;
  }
  config_.engine->Step(
      tile, rows, config_.frame_skip,
      [&](int row, physics::simd::Lane lane) {
        At(tile, row).Enter(lane, controls(row));
      },
      [&](int row, physics::simd::Lane lane) {
        note(row, At(tile, row).Leave(lane, controls(row)));
      },
      [&](int row, const auto& lanes) { At(tile, row).Prefetch(lanes); });
}

}  // namespace ep2::mujoco
