#include "envpool2/envs/mujoco/env.h"

#include <algorithm>
#include <string>

#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/snapshot.h"

namespace ep2::mujoco {
namespace {

using physics::Guard;
using physics::kMostFrames;
using physics::kStateParts;

// Python finds Gymnasium's folder, and the place of a user's file.
physics::Model CompileChosen(Spec& spec, const Recipe& recipe) {
  const Options options(spec, recipe.version);
  const std::string name =
      (recipe.v4_takes_xml_file ? options : options.SinceV5())
          .Text("xml_file", recipe.xml_file);
  const std::string folder = options.Text("_folder", "") + "/";
  const std::string path = name[0] == '/' ? name : folder + name;
  const bool built_in = path == folder + recipe.xml_file;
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

// The test of Pcg64's increment, which is its last 16 bytes. With an even one
// the stream can stand still, and a reset would draw for ever.
bool HoldsGenerator(const uint8_t* bytes) { return bytes[16] % 2 == 1; }

}  // namespace

Env::Config::Config(Spec& spec, const Recipe& recipe)
    : model(CompileChosen(spec, recipe)) {
  const Options options(spec, recipe.version);
  frame_skip =
      options.SinceV5().Int("frame_skip", recipe.frame_skip, 1, kMostFrames);
  step_seconds =
      spec.RealOption("_step_seconds", model->opt.timestep * frame_skip);
  plain_state = physics::HasPlainState(*model);
  rules = recipe.make_rules(options, *model);
  state_size = mj_stateSize(model.get(), kStateParts);
  spec.Action(ActionSpace(*model));
  DeclareFields(spec);
  physics::DeclareParams(spec, *model);

  const int64_t kept_bytes =
      sizeof(double) * (state_size + remembered_size + view_size);
  spec.AddBytesPerEnv(kept_bytes);
  if (plain_state) {
    spec.StateBytes(sizeof(Pcg64) + kept_bytes);
  } else {
    spec.AddBytesPerEnv(physics::ResidentBytesOfData(*model));
  }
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
  if (start.seed) generator_.Seed(*start.seed);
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

void Env::Save(uint8_t* bytes) const {
  physics::SnapshotWriter writer(bytes);
  writer.Write(generator_).Write(state_).Write(remembered_).Write(view_);
}

void Env::Load(const uint8_t* bytes) {
  if (!HoldsGenerator(bytes)) {
    throw std::invalid_argument("the saved generator is not a valid one");
  }
  physics::SnapshotReader reader(bytes);
  reader.Read(generator_).Read(state_).Read(remembered_).Read(view_);
}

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
