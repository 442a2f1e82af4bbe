#include "envpool2/envs/mujoco/env.h"

#include <algorithm>
#include <string>

#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/options.h"
#include "envpool2/sim/mujoco/state.h"

namespace ep2::mujoco {
namespace {

using physics::Guard;
using physics::kMostFrames;
using physics::kStateParts;

// Python finds Gymnasium's folder, and the place of a user's file.
physics::Model CompileChosen(Spec& spec, const Recipe& recipe, int version) {
  const bool v5 = Options(spec, version).v5();
  const char* name =
      !v5 && recipe.v4_xml_file ? recipe.v4_xml_file : recipe.xml_file;
  const std::string usual = physics::InternalText(spec, "_folder") + "/" + name;
  std::string path;
  if (v5 || recipe.v4_takes_xml_file) {
    spec.TextOption("xml_file", name);
    path = physics::InternalText(spec, "_path");
  }
  if (path.empty()) path = usual;
  const bool built_in = path == usual;
  return physics::Compile(
      path, "",
      built_in ? physics::Tuning::kSkipNeedlessWork : physics::Tuning::kNone);
}

Space ActionSpace(const mjModel& model) {
  RequireAtLeast(1, model.nu, "actuator");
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

// None stands for the reference's own default.
void DeclareRenderOptions(Spec& spec, double step_seconds) {
  physics::DeclareFrames(
      spec, {.width = 480, .height = 480, .step_seconds = step_seconds});
  physics::DeclareRenderOption(spec, "camera_id");
  physics::DeclareRenderOption(spec, "camera_name");
  physics::DeclareRenderOption(spec, "default_camera_config");
  physics::DeclareRenderOption(spec, "max_geom", 1000);
  physics::DeclareRenderOption(spec, "visual_options");
}

}  // namespace

Env::Config::Config(Spec& spec, const Recipe& recipe, int version)
    : model(CompileChosen(spec, recipe, version)) {
  const Options options(spec, version);
  frame_skip =
      options.SinceV5().Int("frame_skip", recipe.frame_skip, 1, kMostFrames);
  step_seconds = model->opt.timestep * frame_skip;
  plain_state = physics::HasPlainState(*model);
  rules = recipe.rules(options, *model);
  DeclareRenderOptions(spec, step_seconds);
  state_size = mj_stateSize(model.get(), kStateParts);
  spec.Action(ActionSpace(*model));
  DeclareFields(spec);
  physics::DeclareParams(spec, *model);

  spec.AddBytesPerEnv(sizeof(double) *
                      (state_size + remembered_size + view_size));
  if (!plain_state) spec.AddBytesPerEnv(physics::ResidentBytesOfData(*model));
}

void Env::Config::DeclareFields(Spec& spec) {
  const Workspaces::Loan loan = workspaces.Borrow(*model);
  const mjData& data = *loan->data;
  const Span remembered = rules->Remember(*model, data);
  const std::vector<float> action(model->nu);
  std::vector<double> values;
  View view(values, &fields);
  rules->Observe(*model, data, view);
  const size_t given_by_reset = fields.size();
  rules->Score({*model, data, remembered.values, action.data(), step_seconds},
               view);
  remembered_size = remembered.count;
  view_size = values.size();

  spec.Observation(Box(EP2_FLOAT64, fields[0].Shape()));
  for (size_t i = 1; i < fields.size(); ++i) {
    const auto declare = i < given_by_reset ? &Spec::Info : &Spec::StepInfo;
    (spec.*declare)(fields[i].key, fields[i].dtype, fields[i].Shape());
  }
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
  const Workspaces::Loan loan = own_data_ ? nullptr : Borrow();
  mjData& data = own_data_ ? *own_data_ : *loan->data;
  Guard(model, data, [&] {
    mj_resetData(&model, &data);
    config_.rules->Start(model, data, generator_);
    physics::CheckState(model, data);
    mj_forward(&model, &data);
  });
  View view(view_);
  config_.rules->Observe(model, data, view);
  view_.resize(config_.view_size);  // Zeros for the info of steps.
  Keep(data);
}

Outcome Env::Advance(const Row& action) {
  const float* controls = action.Field<float>(0);
  const mjModel& model = model_.get();
  const Workspaces::Loan loan = own_data_ ? nullptr : Borrow();
  mjData& data = own_data_ ? *own_data_ : *loan->data;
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
    if (config_.rules->ReadsContactForces()) {
      mj_rnePostConstraint(&model, &data);
    }
  });
  View view(view_);
  config_.rules->Observe(model, data, view);
  const Outcome outcome = config_.rules->Score(
      {model, data, remembered_.data(), controls, config_.step_seconds}, view);
  Keep(data);
  return outcome;
}

void Env::Observe(const Row& fields) const {
  physics::WriteView(config_.fields, view_.data(), fields);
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
  if (!model_.HasParams(values)) model_.SetParams(values, *Borrow()->data);
}

Workspaces::Loan Env::Borrow() const {
  return config_.workspaces.Borrow(*config_.model);
}

void Env::Keep(const mjData& data) {
  const Span remembered = config_.rules->Remember(model_.get(), data);
  std::copy_n(remembered.values, remembered.count, remembered_.data());
  mj_getState(&model_.get(), &data, state_.data(), kStateParts);
}

}  // namespace ep2::mujoco
