#include "envpool2/sim/mujoco/simd/lanes.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace ep2::physics::simd {

// The workspace has room for every possible contact. calloc leaves the pages
// that no contact ever reaches unmapped.
Lanes::Lanes(const Kernel& kernel, const mjModel& shared)
    : kernel_(kernel),
      shared_(shared),
      controls_(kernel.lanes * shared.nu),
      fields_(kernel.field_items),
      view_(std::make_unique<mjData>()) {
  const size_t vector_bytes = kernel.lanes * sizeof(double);
  size_t bytes = (kernel.vectors + 1) * vector_bytes;
  memory_.reset(std::calloc(bytes, 1));
  if (!memory_) throw std::bad_alloc();
  void* start = memory_.get();
  workspace_ = static_cast<double*>(
      std::align(vector_bytes, bytes - vector_bytes, start, bytes));
  for (const Kernel::Field& field : kernel.fields) {
    (*view_).*field.array = fields_.data() + field.start;
  }
}

void Lanes::EnterWithControls(int lane, const mjModel& model,
                              const StateArrays& state, const Inputs& inputs) {
  const auto parts = state.parts();
  for (size_t part = 0; part < parts.size(); ++part) {
    Put(lane, kernel_.state_inputs[part], parts[part]);
  }
  Put(lane, kernel_.controls, ControlsOf(lane));
  if (kernel_.has_data_inputs) PutInputs(lane, model, inputs);
  if (&model == &shared_ && has_shared_model_[lane]) return;
  has_shared_model_[lane] = &model == &shared_;
  Put(lane, kernel_.gravity, model.opt.gravity);
  for (const Kernel::ModelArray& input : kernel_.model_arrays) {
    Put(lane, input.links, model.*input.array);
  }
}

void Lanes::PutInputs(int lane, const mjModel& model, const Inputs& inputs) {
  const auto put_force = [&](const Links& links, const double* given) {
    for (const Link link : links) {
      At(lane, link.vector) = given ? given[link.item] : 0;
    }
  };
  const auto put_pose = [&](const Links& links, const double* given,
                            const double* of_bodies, int width) {
    if (given) return Put(lane, links, given);
    const int* ids = model.body_mocapid;
    for (const Link link : links) {
      const auto body =
          std::find(ids, ids + model.nbody, link.item / width) - ids;
      At(lane, link.vector) = of_bodies[body * width + link.item % width];
    }
  };
  put_force(kernel_.qfrc_applied, inputs.qfrc_applied);
  put_force(kernel_.xfrc_applied, inputs.xfrc_applied);
  put_pose(kernel_.mocap_pos, inputs.mocap_pos, model.body_pos, 3);
  put_pose(kernel_.mocap_quat, inputs.mocap_quat, model.body_quat, 4);
}

void Lanes::Expect(const mjModel& model) const {
  if (&model == &shared_) return;
  Prefetch(model.opt.gravity, 3);
  for (const auto& [array, links] : kernel_.model_arrays) {
    Prefetch(model.*array + links.front().item,
             links.back().item - links.front().item + 1);
  }
}

void Lanes::Step(int used, int steps) {
  const int lanes = kernel_.lanes;
  if (used < lanes) {
    // Spare lanes repeat the first, so that they take no branch of their own.
    for (int vector = 0; vector < kernel_.inputs; ++vector) {
      double* values = workspace_ + vector * lanes;
      std::fill(values + used, values + lanes, values[0]);
    }
    std::fill(has_shared_model_.begin() + used, has_shared_model_.end(), false);
  }
  std::fill_n(workspace_ + kernel_.steps_vector * lanes, lanes, steps);
  kernel_.step(workspace_);
}

const mjData* Lanes::Leave(int lane, const StateArrays& state) {
  if (!TakeState(lane, state)) return nullptr;
  for (const Kernel::Field& field : kernel_.fields) {
    Take(lane, field.runs, fields_.data() + field.start);
  }
  state.ShowIn(*view_);
  view_->ctrl = ControlsOf(lane);
  return view_.get();
}

bool Lanes::TakeState(int lane, const StateArrays& state) const {
  if (At(lane, kernel_.deferred_vector) != 0) return false;
  const auto parts = state.parts();
  for (size_t part = 0; part < parts.size(); ++part) {
    Take(lane, kernel_.state_outputs[part], parts[part]);
  }
  return true;
}

void Lanes::Put(int lane, const Links& links, const double* from) {
  double* const to = workspace_ + lane;
  const size_t lanes = kernel_.lanes;
  for (const Link link : links) to[link.vector * lanes] = from[link.item];
}

void Lanes::Take(int lane, const Runs& runs, double* to) const {
  const size_t lanes = kernel_.lanes;
  for (const auto& [first, count] : runs) {
    const double* from = &At(lane, first.vector);
    double* item = to + first.item;
    int left = count;
    // Two loads share a store.
    for (; left >= 4; left -= 4, item += 4, from += 4 * lanes) {
      const double four[] = {from[0], from[lanes], from[2 * lanes],
                             from[3 * lanes]};
      std::memcpy(item, four, sizeof(four));
    }
    for (; left > 0; --left, from += lanes) *item++ = *from;
  }
}

}  // namespace ep2::physics::simd
