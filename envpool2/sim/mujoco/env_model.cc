#include "envpool2/sim/mujoco/env_model.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "envpool2/sim/mujoco/contact_pairs.h"
#include "envpool2/sim/mujoco/guard.h"

namespace ep2::physics {
namespace {

constexpr int kGravityAxes = 3;
// The allocator's header and padding, and the pointer that owns the array.
constexpr int kBytesPerAllocation = 40;

// The parameters after gravity, which is no array of its own.
struct ArrayParam {
  const char* name;
  mjtNum* mjModel::* array;
  mjtSize mjModel::* rows;
  int columns;
  double low;

  int64_t Items(const mjModel& model) const { return model.*rows * columns; }
};

constexpr std::array<ArrayParam, 4> kArrayParams{{
    {"body_mass", &mjModel::body_mass, &mjModel::nbody, 1, 0},
    {"geom_friction", &mjModel::geom_friction, &mjModel::ngeom, 3, 0},
    {"dof_damping", &mjModel::dof_damping, &mjModel::nv, 1, 0},
    {"actuator_gear", &mjModel::actuator_gear, &mjModel::nout, 6, -kInfinity},
}};

bool SameBits(const double* left, const double* right, int64_t count) {
  return count == 0 || std::memcmp(left, right, count * sizeof(double)) == 0;
}

bool Holds(const mjModel& model, const double* values) {
  if (!SameBits(model.opt.gravity, values, kGravityAxes)) return false;
  values += kGravityAxes;
  for (const ArrayParam& param : kArrayParams) {
    if (!SameBits(model.*param.array, values, param.Items(model))) return false;
    values += param.Items(model);
  }
  return true;
}

size_t BytesOfArray(const mjModel* model, const void* member) {
  MJMODEL_POINTERS_PREAMBLE(model)
#define X(type, name, rows, columns) \
  if (member == &model->name) return sizeof(type) * model->rows * (columns);
  MJMODEL_POINTERS
#undef X
  throw std::logic_error("not an array of the model");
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

// What an env takes beyond its usual size once it has parameters of its own.
void DeclareBytesOfParams(Spec& spec, const mjModel& model) {
  EnvModel changed(model);
  for (const ArrayParam& param : kArrayParams) changed.Edit(param.array);
  if (HasListedPairs(model)) changed.Edit(&mjModel::pair_friction);
  EditDerivedArrays(changed);
  spec.IntOption("_bytes_of_own_params", changed.bytes(), 0, INT64_MAX);
  spec.Internal("_bytes_of_own_params");
}

}  // namespace

void DeclareParams(Spec& spec, const mjModel& model) {
  DeclareBytesOfParams(spec, model);
  const mjtNum* gravity = model.opt.gravity;
  spec.Param("gravity", {kGravityAxes}, {gravity, gravity + kGravityAxes});
  for (const ArrayParam& param : kArrayParams) {
    const mjtNum* values = model.*param.array;
    const std::vector<double> defaults(values, values + param.Items(model));
    std::vector<int64_t> shape{model.*param.rows};
    if (param.columns > 1) shape.push_back(param.columns);
    std::vector<double> low;
    for (double value : defaults) low.push_back(std::min(value, param.low));
    if (param.array == &mjModel::body_mass) {
      for (int body = 0; body < model.nbody; ++body) {
        const bool moves = model.body_dofnum[body] > 0;
        if (moves && defaults[body] >= mjMINVAL) low[body] = mjMINVAL;
      }
    }
    const std::vector<double> high(low.size(), kInfinity);
    spec.ParamIn(param.name, Box(EP2_FLOAT64, shape, low, high), defaults);
  }
}

std::vector<std::string> ArraysThatParamsChange() {
  std::vector<std::string> names = {"gravity", "pair_friction",
                                    "body_invweight0", "dof_invweight0",
                                    "tendon_invweight0"};
  for (const ArrayParam& param : kArrayParams) names.push_back(param.name);
  return names;
}

bool EnvModel::HasParams(const double* values) const {
  return Holds(get(), values);
}

void EnvModel::SetParams(const double* values, mjData& scratch) try {
  UseShared();
  if (Holds(shared_, values)) return;
  const double* next = values + kGravityAxes;
  for (const ArrayParam& param : kArrayParams) {
    std::copy_n(next, param.Items(shared_), Edit(param.array));
    next += param.Items(shared_);
  }
  std::copy_n(values, kGravityAxes, own_->opt.gravity);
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
} catch (...) {
  UseShared();
  throw;
}

void* EnvModel::CopyOf(const void* member, const void* values) {
  const size_t bytes = BytesOfArray(&shared_, member);
  if (bytes == 0) return const_cast<void*>(values);
  auto& copy = arrays_.emplace_back(std::make_unique<std::byte[]>(bytes));
  array_bytes_ += bytes + kBytesPerAllocation;
  return std::memcpy(copy.get(), values, bytes);
}

void EnvModel::UseShared() {
  own_.reset();
  arrays_.clear();
  array_bytes_ = 0;
}

}  // namespace ep2::physics
