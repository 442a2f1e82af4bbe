#include "envpool2/sim/mujoco/env_model.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "envpool2/sim/mujoco/contact_pairs.h"
#include "envpool2/sim/mujoco/guard.h"

namespace ep2::physics {
namespace {

// The allocator's header and padding, and the entry that owns the array.
constexpr int kBytesPerAllocation = 56;

bool Holds(const mjModel& model, const Params& params, const double* values) {
  for (const ModelArray& param : params) {
    if (!param.Holds(model, values)) return false;
    values += param.items;
  }
  return true;
}

size_t BytesOfArray(const mjModel* model, size_t offset) {
  MJMODEL_POINTERS_PREAMBLE(model)
  switch (offset) {
#define X(type, name, rows, columns) \
  case offsetof(mjModel, name):      \
    return sizeof(type) * model->rows * (columns);
    MJMODEL_POINTERS
#undef X
  }
  throw std::logic_error("not an array of the model");
}

void* PointerAt(const mjModel& model, size_t offset) {
  void* pointer;
  std::memcpy(&pointer, reinterpret_cast<const char*>(&model) + offset,
              sizeof(pointer));
  return pointer;
}

void SetPointerAt(mjModel& model, size_t offset, void* pointer) {
  std::memcpy(reinterpret_cast<char*>(&model) + offset, &pointer,
              sizeof(pointer));
}

// mj_setConst must not write into the shared arrays.
void EditDerivedArrays(EnvModel& model) {
#define X(name, fixed, kinematics, inertia, spring)                 \
  if (((fixed) | (kinematics) | (inertia) | (spring)) & mjSC_OUT) { \
    model.Edit(&mjModel::name);                                     \
  }
  MJSETCONST_ARRAYS
#undef X
}

}  // namespace

std::vector<std::string> ArraysThatParamsChange() {
  return {"gravity",        "pair_friction",     "body_invweight0",
          "dof_invweight0", "tendon_invweight0", "body_mass",
          "geom_friction",  "dof_damping",       "actuator_gear"};
}

void EnvModel::Assign(const ModelArray& array, const double* values) {
  array.Fill(array.is_option ? reinterpret_cast<char*>(&Own()) + array.offset
                             : EditAt(array.offset),
             values);
}

int64_t EnvModel::bytes() const {
  int64_t total = own_ ? sizeof(mjModel) : 0;
  for (const Copy& copy : copies_) total += copy.bytes + kBytesPerAllocation;
  return total;
}

int64_t EnvModel::BytesWithParams(const mjModel& shared, const Params& params) {
  EnvModel changed(shared);
  for (const ModelArray& param : params) {
    if (!param.is_option) changed.EditAt(param.offset);
  }
  if (HasListedPairs(shared)) changed.Edit(&mjModel::pair_friction);
  EditDerivedArrays(changed);
  // The bounding boxes, which for meshes are large, follow only from these.
  const bool moves_boxes =
      std::any_of(params.begin(), params.end(), [](const ModelArray& param) {
        const std::string name = param.name;
        return name == "body_ipos" || name == "body_iquat" ||
               name == "geom_pos" || name == "geom_quat" || name == "geom_size";
      });
  return changed.bytes() -
         (moves_boxes ? 0 : BytesOfArray(&shared, offsetof(mjModel, bvh_aabb)));
}

bool EnvModel::HasParams(const Params& params, const double* values) const {
  return Holds(get(), params, values);
}

void EnvModel::SetParams(const Params& params, const double* values,
                         mjData& scratch) try {
  UseShared();
  if (Holds(shared_, params, values)) return;
  for (const ModelArray& param : params) {
    if (!param.Holds(shared_, values)) Assign(param, values);
    values += param.items;
  }
  if (HasListedPairs(shared_)) {
    for (int pair = 0; pair < shared_.npair; ++pair) {
      MixFriction(*own_, shared_.pair_geom1[pair], shared_.pair_geom2[pair],
                  Edit(&mjModel::pair_friction) + 5 * pair);
    }
  }

  EditDerivedArrays(*this);
  Guard(*own_, scratch, [&] {
    mj_setConst(own_.get(), &scratch);
    mj_resetData(own_.get(), &scratch);
  });
  ShareWhatIsEqual();
} catch (...) {
  UseShared();
  throw;
}

mjModel& EnvModel::Own() {
  if (!own_) own_ = std::make_unique<mjModel>(shared_);
  return *own_;
}

void* EnvModel::EditAt(size_t offset) {
  void* values = PointerAt(Own(), offset);
  if (values != PointerAt(shared_, offset)) return values;
  const size_t bytes = BytesOfArray(&shared_, offset);
  if (bytes == 0) return values;
  copies_.push_back({offset, bytes, std::make_unique<std::byte[]>(bytes)});
  values = std::memcpy(copies_.back().values.get(), values, bytes);
  SetPointerAt(*own_, offset, values);
  return values;
}

void EnvModel::ShareWhatIsEqual() {
  const auto is_shared_again = [this](const Copy& copy) {
    void* shared = PointerAt(shared_, copy.offset);
    if (std::memcmp(copy.values.get(), shared, copy.bytes) != 0) return false;
    SetPointerAt(*own_, copy.offset, shared);
    return true;
  };
  copies_.erase(std::remove_if(copies_.begin(), copies_.end(), is_shared_again),
                copies_.end());
}

void EnvModel::UseShared() {
  own_.reset();
  copies_.clear();
}

}  // namespace ep2::physics
