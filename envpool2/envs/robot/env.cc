#include "envpool2/envs/robot/env.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <string_view>

#include "envpool2/family.h"
#include "envpool2/sim/mujoco/control_space.h"
#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/options.h"
#include "envpool2/sim/mujoco/safe_range.h"

namespace ep2::robot {
namespace {

using physics::Guard;
using physics::simd::Lane;
using physics::simd::RowList;

// The value in force is the keyframe's number, however it was given.
int DeclareKeyframe(Spec& spec, const mjModel& model) {
  const OptionValue key =
      spec.Option("keyframe", {}, [&](const OptionValue& given) -> OptionValue {
        if (given.is_none()) return {};
        if (given.is_text()) {
          return physics::IdOf(model, mjOBJ_KEY, given.AsText());
        }
        given.Expect(given.is_int(), "the name or the number of a keyframe");
        if (given.AsInt() >= 0 && given.AsInt() < model.nkey) return given;
        throw std::invalid_argument("keyframe is " + given.Show() +
                                    ", and the model has " +
                                    std::to_string(model.nkey) + " keyframes");
      });
  return key.is_none() ? -1 : static_cast<int>(key.AsInt());
}

physics::Pixels DeclareDrawing(Spec& spec, const mjModel& model,
                               int frame_skip) {
  const OptionValue camera =
      physics::DeclareRenderOption(spec, "camera_id", -1);
  return {spec,
          model,
          {.width = 320,
           .height = 240,
           .step_seconds = model.opt.timestep * frame_skip},
          [&] { return physics::CameraOf(model, camera); }};
}

void Describe(Archive& archive, const physics::DataArray& array,
              double* values) {
  const std::string_view name = array.name;
  // Only MuJoCo and its plugins know which values of these make sense.
  const bool is_opaque = name == "history" || name == "plugin_state";
  const auto access = is_opaque ? archive.kReadable : archive.kWritable;
  const std::vector<int64_t>& shape = array.shape;
  if (shape.empty()) archive.Array(array.name, values, {}, access);
  if (shape.size() == 1) archive.Array(array.name, values, {shape[0]}, access);
  if (shape.size() == 2) {
    archive.Array(array.name, values, {shape[0], shape[1]}, access);
  }
  if (name == "eq_active") {
    archive.Limit(0, 1);
  } else if (!is_opaque) {
    archive.Limit(-mjMAXVAL, mjMAXVAL);
  }
}

// The second number of each buffer is the index of its newest sample.
bool HasValidCursors(const int* starts, const int* sizes, int64_t count,
                     const double* history) {
  for (int64_t i = 0; i < count; ++i) {
    const int samples = sizes[2 * i];
    if (samples == 0) continue;
    const double cursor = history[starts[i] + 1];
    if (!(cursor >= 0 && cursor < samples)) return false;
  }
  return true;
}

bool IsValidHistory(const mjModel& model, const double* history) {
  return model.nhistory == 0 ||
         (HasValidCursors(model.actuator_historyadr, model.actuator_history,
                          model.nactuator, history) &&
          HasValidCursors(model.sensor_historyadr, model.sensor_history,
                          model.nsensor, history));
}

bool HasSafeMocap(const mjModel& model, const physics::Posture& posture) {
  const auto range = physics::SafeRange::Of("mocap_pos");
  return range.Holds(posture.mocap_pos, 3 * model.nmocap) &&
         range.Holds(posture.mocap_quat, 4 * model.nmocap);
}

const Register<Envs> task({.id = "MuJoCo-v0"});

}  // namespace

Env::Config::Config(Spec& spec)
    : model(DeclareModel(spec)),
      frame_skip(spec.IntOption("frame_skip", 1, 1, physics::kMostFrames)),
      keyframe(DeclareKeyframe(spec, *model)),
      pixels(DeclareDrawing(spec, *model, frame_skip)),
      simulator(spec, *model, Simulator::kFresh, &pixels) {
  spec.Action(physics::ControlSpace(*model, kInfinity));
  params = physics::DeclareParams(spec, *model);
  simulator.DeclareEngine(
      spec, {.fields = {}, .varying = physics::ExtraInPhysics(params)});
  if (simulator.needs_own_data()) return;

  for (const char* name : kStateNames) state.push_back(simulator.PlaceOf(name));
  derived = physics::DerivedFields::Declare<Env>(
      spec, *this, physics::DerivedFields::kAllReals);
  const Simulator::Loan data = simulator.BorrowData();
  ResetData(*model, *data);
  start.resize(simulator.size());
  simulator.Adopt(*model, *data, start.data());
}

void Env::Config::ResetData(const mjModel& own, mjData& data) const {
  Guard(own, data, [&] {
    mj_resetDataKeyframe(&own, &data, keyframe);
    physics::CheckState(own, data);
  });
}

Env::Env(const Config& config)
    : config_(config),
      model_(*config.model),
      own_data_(config.simulator.needs_own_data()
                    ? physics::MakeData(*config.model)
                    : nullptr),
      values_(config.simulator.size()) {}

void Env::Reset(const Start&) {
  const mjModel& model = model_.get();
  if (own_data_) {
    config_.ResetData(model, *own_data_);
    mj_getState(&model, own_data_.get(), values_.data(), kWholeState);
    Step(0);
  } else if (&model == config_.model.get()) {
    values_ = config_.start;
  } else {
    const Simulator::Loan data = config_.simulator.BorrowData();
    config_.ResetData(model, *data);
    config_.simulator.Adopt(model, *data, values_.data());
  }
}

Outcome Env::Advance(const Row& action) {
  SetControls(action);
  Step(config_.frame_skip);
  return {};
}

void Env::Observe(const Row& fields) const {
  const physics::Pixels& pixels = config_.pixels;
  if (pixels.PlaceOf(0) >= 0) config_.simulator.Observe(values_.data(), fields);
  if (!pixels.are_observed()) return;
  pixels.Observe(fields, model_.get(),
                 config_.simulator.PostureOf(values_.data()));
}

void Env::Render(uint8_t* rgb) const {
  config_.pixels.Render(rgb, model_.get(),
                        config_.simulator.PostureOf(values_.data()));
}

void Env::Snapshot(Archive& archive) {
  if (own_data_) return;
  if (archive.saving() || archive.loading()) {
    archive(values_);  // The same bytes, in one copy.
    const mjModel& model = *config_.model;
    const double* history = values_.data() + 1 + model.nq + model.nv + model.na;
    archive.Require(IsValidHistory(model, history), "history");
    const auto posture = config_.simulator.PostureOf(values_.data());
    return archive.Require(HasSafeMocap(model, posture), "mocap pose");
  }
  for (const auto& [array, start] : config_.state) {
    // Those that every model has can be asked for, even if they are empty.
    const bool is_usual = array.name == std::string_view("act") ||
                          array.name == std::string_view("ctrl");
    if (array.items > 0 || is_usual) {
      Describe(archive, array, values_.data() + start);
    }
  }
  const auto state_size = static_cast<int64_t>(config_.simulator.state_size());
  archive.Array("view", values_.data() + state_size,
                {static_cast<int64_t>(values_.size()) - state_size});
}

void Env::Refresh() {
  if (values_.size() > config_.simulator.state_size()) Step(0);
}

void Env::SetParams(const double* values) {
  if (model_.HasParams(config_.params, values)) return;
  model_.SetParams(config_.params, values, *config_.simulator.BorrowData());
}

void Env::Inspect(const physics::Inspector& inspect) const {
  const Simulator::Loan data = config_.simulator.BorrowData();
  mj_setState(&model_.get(), data.get(), values_.data(), kWholeState);
  inspect(model_.get(), *data);
}

void Env::SetControls(const Row& action) {
  std::copy_n(action.Field<double>(0), config_.model->nu,
              values_.data() + config_.simulator.controls());
}

void Env::Enter(Lane lane) {
  config_.simulator.Enter(lane, model_.get(), values_.data());
}

void Env::Leave(Lane lane, int steps) {
  if (!config_.simulator.Leave(lane, values_.data())) Step(steps);
}

void Env::Prefetch(const physics::simd::Lanes& lanes) const {
  physics::simd::Prefetch(values_);
  lanes.Expect(model_.get());
}

void Env::Step(int steps) {
  config_.simulator.Step(model_.get(), own_data_.get(), steps, values_.data());
}

void Envs::Advance(const ep2_tile& tile, const ep2_advance_args& args) {
  if (!config_.simulator.engine()) return Objects::Advance(tile, args);
  const RowList rows = physics::simd::BeginAdvance(tile, args);
  for (const int row : rows) {
    At(tile, row).SetControls(Row(args.action, actions_, row));
  }
  StepInLanes(tile, rows, config_.frame_skip);
}

void Envs::Refresh(const ep2_tile& tile) {
  if (!config_.simulator.engine_forwards()) return Objects::Refresh(tile);
  RowList rows;
  for (int row = 0; row < tile.count; ++row) {
    if (IsStarted(tile, row)) rows.push_back(row);
  }
  StepInLanes(tile, rows, 0);
}

void Envs::StepInLanes(const ep2_tile& tile, const RowList& rows, int steps) {
  config_.simulator.engine()->Step(
      tile, rows, steps, [&](int row, Lane lane) { At(tile, row).Enter(lane); },
      [&](int row, Lane lane) { At(tile, row).Leave(lane, steps); },
      [&](int row, const auto& lanes) { At(tile, row).Prefetch(lanes); });
}

}  // namespace ep2::robot
