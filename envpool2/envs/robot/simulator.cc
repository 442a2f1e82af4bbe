#include "envpool2/envs/robot/simulator.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "envpool2/sim/mujoco/guard.h"
#include "envpool2/sim/mujoco/safe_range.h"

namespace ep2::robot {

using physics::ArrayNames;
using physics::DataArray;
using physics::Guard;

physics::Model DeclareModel(Spec& spec) {
  spec.AnyOption("xml_file");
  const OptionValue option = spec.AnyOption("model");
  const std::string& bytes = option.AsBytes();
  physics::Model model;
  if (bytes.size() <= INT_MAX) {
    Guard([&] {
      model.reset(
          mj_loadModelBuffer(bytes.data(), static_cast<int>(bytes.size())));
    });
  }
  if (!model) {
    throw std::invalid_argument(
        "the model is damaged, is 2 GB or larger, or was saved by another "
        "version of MuJoCo");
  }
  physics::RequireSafePoses(*model);
  physics::StopAtDivergence(*model);
  return model;
}

ArrayNames DeclareNames(Spec& spec, const char* option,
                        const ArrayNames& defaults) {
  return spec.Option(option, defaults, [](const OptionValue& given) {
    given.Expect(given.is_list(), "a list of names");
    ArrayNames names;
    for (const OptionValue& item : given.AsList()) {
      given.Expect(item.is_text(), "a list of names");
      if (!std::count(names.begin(), names.end(), item.AsText())) {
        names.push_back(item.AsText());
      }
    }
    return names;
  });
}

Simulator::Simulator(Spec& spec, const mjModel& model, Timing timing,
                     physics::Pixels* pixels, ep2_dtype real)
    : model_(model),
      timing_(timing),
      real_(real),
      substeps_(model),
      state_size_(mj_stateSize(&model, kWholeState)),
      needs_own_data_(model.nflex > 0 ||
                      (model.opt.enableflags & mjENBL_SLEEP)),
      size_(state_size_),
      controls_(PlaceOf("ctrl").start),
      forces_(PlaceOf("qfrc_applied").start),
      wrenches_(PlaceOf("xfrc_applied").start),
      equalities_(PlaceOf("eq_active").start),
      mocap_pos_(PlaceOf("mocap_pos").start),
      mocap_quat_(PlaceOf("mocap_quat").start) {
  std::vector<physics::Pixels::OwnField> own;
  for (const auto& name : DeclareNames(spec, "observe", {"qpos", "qvel"})) {
    const DataArray array = physics::DataArrayNamed(model, name, "observe");
    if (array.work == 0) {
      observed_.push_back(PlaceOf(name));
    } else {
      observed_.push_back({array, std::exchange(size_, size_ + array.items)});
      work_ |= array.work;
    }
    own.push_back({array.name, array.item == DataArray::kReal
                                   ? Box(real, array.shape)
                                   : Box(EP2_INT32, array.shape, {INT32_MIN},
                                         {INT32_MAX})});
  }
  if (pixels) {
    pixels->DeclareObservation(spec, own);
  } else {
    for (const auto& [key, space] : own) spec.Observation(space, key);
  }
  if (observed_.empty()) {
    throw std::invalid_argument("observe must name at least one array");
  }
  spec.AddBytesPerEnv(sizeof(double) * size_);
  if (needs_own_data_) spec.AddBytesPerEnv(physics::ResidentBytesOfData(model));
}

void Simulator::DeclareEngine(Spec& spec, physics::simd::Request request) {
  for (const Place& place : observed_) {
    if (place.array.work) request.fields.push_back(place.array.name);
  }
  request.inputs = {"qfrc_applied", "xfrc_applied", "mocap_pos", "mocap_quat"};
  request.senses_forces =
      physics::NeedsDynamics(model_, work_ & physics::kSensors);
  if (timing_ == kFresh) {
    request.forwards |= physics::NeedsDynamics(model_, work_);
    request.refreshes = !request.forwards;
  }
  forwards_ = request.forwards;
  engine_ = physics::simd::Engine::Declare(spec, model_, std::move(request));
  if (!engine_) return;
  for (const auto& [array, start] : observed_) {
    if (const auto* field = engine_->kernel().FieldNamed(array.name)) {
      kernel_fields_.emplace_back(&field->runs, start);
    }
  }
}

Simulator::Place Simulator::PlaceOf(const std::string& name) const {
  const int bit = std::find(kStateNames.begin(), kStateNames.end(), name) -
                  kStateNames.begin();
  if (bit == mjNSTATE) {
    throw std::invalid_argument(name + " is no part of MuJoCo's state");
  }
  return {physics::DataArrayNamed(model_, name, "the state"),
          static_cast<size_t>(mj_stateSize(&model_, (1 << bit) - 1))};
}

Simulator::Loan Simulator::BorrowData() const {
  return workspaces_.Borrow([this] { return physics::MakeData(model_); });
}

void Simulator::Step(const mjModel& model, mjData* own_data, int steps,
                     double* values) const {
  const Loan loan = BorrowData();
  mjData& data = own_data ? *own_data : *loan;
  const bool lags = timing_ == kLagging;
  const bool shows_last_step = lags && work_;
  const int substeps =
      substeps_.ArePossible() ? std::max(steps - shows_last_step, 0) : 0;
  Guard(model, data, [&] {
    mj_setState(&model, &data, values, kWholeState);
    const auto simulate = [&](const mjModel& stepped, int count) {
      for (int step = 0; step < count; ++step) mj_step(&stepped, &data);
    };
    if (substeps > 0) simulate(substeps_.ModelOf(model), substeps);
    simulate(model, steps - substeps);
    // mj_step would notice a diverged state only after it has been observed.
    physics::CheckState(model, data);
    if (own_data && work_) mj_copyData(loan.get(), &model, own_data);
  });
  if (lags) {
    mj_getState(&model, &data, values, kWholeState);
    FillView(data, values);
  } else {
    Adopt(model, work_ ? *loan : data, values);
  }
}

void Simulator::Adopt(const mjModel& model, mjData& data,
                      double* values) const {
  if (work_) Guard(model, data, [&] { physics::Compute(model, data, work_); });
  mj_getState(&model, &data, values, kWholeState);
  FillView(data, values);
}

void Simulator::Enter(physics::simd::Lane lane, const mjModel& model,
                      double* values) const {
  lane.Enter(model, {model_, values}, values + controls_,
             {.qfrc_applied = values + forces_,
              .xfrc_applied = values + wrenches_,
              .mocap_pos = values + mocap_pos_,
              .mocap_quat = values + mocap_quat_});
}

bool Simulator::Leave(physics::simd::Lane lane, double* values) const {
  // A kernel has the equalities that are active in the model.
  if (!std::equal(model_.eq_active0, model_.eq_active0 + model_.neq,
                  values + equalities_)) {
    return false;
  }
  if (!lane.lanes.TakeState(lane.index, {model_, values})) return false;
  for (const auto& [runs, start] : kernel_fields_) {
    lane.lanes.Take(lane.index, *runs, values + start);
  }
  return true;
}

void Simulator::FillView(const mjData& data, double* values) const {
  for (const auto& [array, start] : observed_) {
    if (array.work) array.CopyTo(data, values + start);
  }
}

physics::Posture Simulator::PostureOf(const double* values) const {
  return {.qpos = physics::QposIn(values),
          .mocap_pos = values + mocap_pos_,
          .mocap_quat = values + mocap_quat_};
}

void Simulator::Observe(const double* values, const Row& fields) const {
  // Also defined for the numbers of a damaged snapshot.
  const auto whole = [](double value) {
    return std::abs(value) <= INT32_MAX ? static_cast<int32_t>(value) : 0;
  };
  int index = 0;
  for (const auto& [array, start] : observed_) {
    const double* first = values + start;
    if (array.item != DataArray::kReal) {
      std::transform(first, first + array.items, fields.Field<int32_t>(index++),
                     whole);
    } else if (real_ == EP2_FLOAT32) {
      std::copy_n(first, array.items, fields.Field<float>(index++));
    } else {
      std::copy_n(first, array.items, fields.Field<double>(index++));
    }
  }
}

}  // namespace ep2::robot
