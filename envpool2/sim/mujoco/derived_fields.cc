#include "envpool2/sim/mujoco/derived_fields.h"

#include <string_view>
#include <utility>

#include "envpool2/sim/mujoco/guard.h"

namespace ep2::physics {
namespace {

bool IsOffered(const DataArray& array, DerivedFields::Extent extent) {
  if (array.work == 0 || array.item != DataArray::kReal) return false;
  if (extent == DerivedFields::kAllReals) return array.items > 0;
  const std::string_view name = array.name;
  const bool is_motion = !(array.work & kDynamics) || name == "ten_velocity" ||
                         name == "actuator_length" ||
                         name == "actuator_velocity";
  return is_motion && array.items > 0;
}

}  // namespace

DerivedFields::DerivedFields(Spec& spec, const mjModel& model, Extent extent,
                             Restore restore)
    : fields_(spec, [this, restore = std::move(restore)](
                        const double* params, const uint8_t* snapshot,
                        double* const* values) {
        restore(params, snapshot, [&](const mjModel& own, mjData& data) {
          Fill(own, data, values);
        });
      }) {
  for (const DataArray& array : DataArraysOf(model)) {
    if (!IsOffered(array, extent)) continue;
    arrays_.push_back(array);
    fields_.Add(array.name, Box(EP2_FLOAT64, array.shape));
  }
}

void DerivedFields::Fill(const mjModel& model, mjData& data,
                         double* const* values) const {
  unsigned work = 0;
  for (size_t i = 0; i < arrays_.size(); ++i) {
    if (values[i]) work |= arrays_[i].work;
  }
  Guard(model, data, [&] {
    CheckState(model, data);
    Compute(model, data, work);
  });
  for (size_t i = 0; i < arrays_.size(); ++i) {
    if (values[i]) arrays_[i].CopyTo(data, values[i]);
  }
}

}  // namespace ep2::physics
