#include "envpool2/core/compose/mixed_fields.h"

#include <algorithm>

namespace ep2::compose {

ep2_computed_fields MixedFields::Hooks() const {
  ep2_computed_fields hooks{};
  hooks.struct_size = sizeof(hooks);
  hooks.fields = {plan_.computed_fields.data(),
                  static_cast<int32_t>(plan_.computed_fields.size()),
                  sizeof(ep2_state_field)};
  hooks.context = this;
  hooks.read = [](const void* self, const double*, const uint8_t* snapshot,
                  double* const* values) -> uint8_t {
    return static_cast<const MixedFields*>(self)->Read(snapshot, values);
  };
  hooks.write = [](const void* self, int32_t field, const double* values,
                   uint8_t* snapshot) {
    static_cast<const MixedFields*>(self)->Write(field, values, snapshot);
  };
  return hooks;
}

bool MixedFields::Read(const uint8_t* snapshot, double* const* values) const {
  const MixedTask& own = plan_.tasks[plan_.TaskIndexIn(snapshot)];
  std::vector<double> params(own.param_width);
  std::copy_n(snapshot + plan_.own_state_offset, params.size() * sizeof(double),
              reinterpret_cast<uint8_t*>(params.data()));
  std::vector<double*> places(own.task->computed_fields().size());
  for (const SharedSpan& field : own.computed_fields) {
    places[field.in_task] = values[field.in_pool];
  }
  const ep2_computed_fields& hooks = own.task->computed_hooks();
  return hooks.read(hooks.context, params.data(),
                    snapshot + plan_.OwnSnapshotOffset(own), places.data());
}

// The copies of the stored fields may have been set before this, and must agree
// with the task's snapshot after it.
void MixedFields::Write(int32_t field, const double* values,
                        uint8_t* snapshot) const {
  const int32_t index = plan_.TaskIndexIn(snapshot);
  const MixedTask& own = plan_.tasks[index];
  std::vector<uint8_t> changed(own.task->spec().state_bytes);
  plan_.CopyOwnSnapshot(own, snapshot, changed.data());
  const ep2_computed_fields& hooks = own.task->computed_hooks();
  hooks.write(hooks.context,
              static_cast<int32_t>(own.computed_fields[field].in_task), values,
              changed.data());
  std::copy(changed.begin(), changed.end(),
            snapshot + plan_.OwnSnapshotOffset(own));
  plan_.CompleteSnapshot(index, snapshot);
}

}  // namespace ep2::compose
