#include "envpool2/sim/mujoco/data_arrays.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>
#include <type_traits>

namespace ep2::physics {
namespace {

// Each list has a space before and after every name.
constexpr std::string_view kState =
    " time qpos qvel act history plastic qacc_warmstart plugin_state ctrl "
    "qfrc_applied xfrc_applied eq_active mocap_pos mocap_quat userdata ";
constexpr std::string_view kOfPoses =
    " xpos xquat xmat xipos xiquat ximat xanchor xaxis geom_xpos geom_xquat "
    "geom_xmat site_xpos site_xquat site_xmat cam_xpos cam_xmat light_xpos "
    "light_xdir subtree_com cdof cinert ten_length flexvert_xpos ";
// MuJoCo writes only as much of these as the state at hand needs.
constexpr std::string_view kSparse =
    " wrap_obj wrap_xpos actuator_moment moment_colind ";
// Work space of the integrators and of drawing, and inverse dynamics.
constexpr std::string_view kLeftOut =
    " qH qHDiagInv qDeriv qLU qfrc_inverse plugin plugin_data bvh_active ";

bool IsIn(std::string_view list, const std::string& name) {
  return list.find(" " + name + " ") != list.npos;
}

unsigned WorkFor(const std::string& name) {
  if (IsIn(kState, name)) return 0;
  if (IsIn(kOfPoses, name)) return kPoses;
  if (IsIn(" cvel cdof_dot ", name)) return kPoses | kVelocities;
  if (IsIn(" subtree_linvel subtree_angmom ", name)) {
    return kPoses | kVelocities | kSubtreeVelocities;
  }
  if (name == "sensordata") return kSensors;
  if (name == "energy") return kDynamics | kEnergy;
  if (IsIn(" cacc cfrc_int cfrc_ext ", name)) return kDynamics | kBodyWrenches;
  return IsIn(kSparse, name) ? kDynamics | kClearsSparse : kDynamics;
}

template <typename T>
constexpr DataArray::Item kItemOf = std::is_same_v<T, mjtNum> ? DataArray::kReal
                                    : sizeof(T) == 1          ? DataArray::kByte
                                                              : DataArray::kInt;

}  // namespace

double* DataArray::CopyTo(const mjData& data, double* to) const {
  const void* from = reinterpret_cast<const char*>(&data) + offset;
  if (is_pointer) std::memcpy(&from, from, sizeof(from));
  if (item == kInt)
    return std::copy_n(static_cast<const int*>(from), items, to);
  if (item == kByte) {
    return std::copy_n(static_cast<const uint8_t*>(from), items, to);
  }
  return std::copy_n(static_cast<const double*>(from), items, to);
}

std::vector<DataArray> DataArraysOf(const mjModel& model) {
  static constexpr struct {
    const char* name;
    DataArray::Item item;
    mjtSize mjModel::* rows;
    int columns;
    size_t offset;
  } kPointers[] = {
#define X(type, name, rows, columns) \
  {#name, kItemOf<type>, &mjModel::rows, columns, offsetof(mjData, name)},
      MJDATA_POINTERS
#undef X
  };
  std::vector<DataArray> arrays;
  const auto add = [&](const char* name, DataArray::Item item,
                       const std::vector<int64_t>& shape, size_t offset,
                       bool is_pointer) {
    int64_t items = 1;
    for (const int64_t extent : shape) items *= extent;
    arrays.push_back(
        {name, item, shape, items, WorkFor(name), offset, is_pointer});
  };
  add("time", DataArray::kReal, {}, offsetof(mjData, time), false);
  for (const auto& [name, item, rows, columns, offset] : kPointers) {
    if (IsIn(kLeftOut, name)) continue;
    std::vector<int64_t> shape{model.*rows};
    if (columns > 1) shape.push_back(columns);
    add(name, item, shape, offset, true);
  }
  add("energy", DataArray::kReal, {2}, offsetof(mjData, energy), false);
  add("ncon", DataArray::kInt, {}, offsetof(mjData, ncon), false);
  return arrays;
}

DataArray DataArrayNamed(const mjModel& model, const std::string& name,
                         const char* option) {
  for (const DataArray& array : DataArraysOf(model)) {
    if (name == array.name) return array;
  }
  throw std::invalid_argument(
      std::string(option) + " has '" + name + "', which " +
      (IsIn(kLeftOut, name) ? "mj_forward does not compute"
                            : "is no array of mjData with a fixed size"));
}

bool NeedsDynamics(const mjModel& model, unsigned work) {
  const int* stages = model.sensor_needstage;
  return (work & kDynamics) ||
         ((work & kSensors) &&
          std::count(stages, stages + model.nsensor, +mjSTAGE_ACC) > 0);
}

void Compute(const mjModel& model, mjData& data, unsigned work) {
  if (work & kClearsSparse) {
    std::fill_n(data.wrap_obj, 2 * model.nwrap, 0);
    std::fill_n(data.wrap_xpos, 6 * model.nwrap, 0);
    std::fill_n(data.actuator_moment, model.nJmom, 0);
    std::fill_n(data.moment_colind, model.nJmom, 0);
  }
  if (NeedsDynamics(model, work)) {
    mj_forwardSkip(&model, &data, mjSTAGE_NONE, !(work & kSensors));
  } else if ((work & kSensors) && model.nsensor > 0) {
    mj_step1(&model, &data);
  } else {
    if (work & kPoses) mj_fwdKinematics(&model, &data);
    if (work & kVelocities) mj_comVel(&model, &data);
  }
  if (work & kSubtreeVelocities) mj_subtreeVel(&model, &data);
  if (work & kBodyWrenches) mj_rnePostConstraint(&model, &data);
  if (work & kEnergy) {
    mj_energyPos(&model, &data);
    mj_energyVel(&model, &data);
  }
}

}  // namespace ep2::physics
