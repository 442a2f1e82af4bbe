// The computed fields that all tasks of a pool have, with the same name, shape
// and bounds. Each env's are read and written by its own task.
#ifndef ENVPOOL2_CORE_COMPOSE_MIXED_FIELDS_H_
#define ENVPOOL2_CORE_COMPOSE_MIXED_FIELDS_H_

#include <cstdint>
#include <vector>

#include "envpool2/core/compose/mix_plan.h"
#include "envpool2/extension.h"

namespace ep2::compose {

class MixedFields {
 public:
  explicit MixedFields(const MixPlan& plan) : plan_(plan) {}

  // They point to this object.
  ep2_computed_fields Hooks() const;

 private:
  bool Read(const uint8_t* snapshot, double* const* values) const;
  void Write(int32_t field, const double* values, uint8_t* snapshot) const;

  const MixPlan& plan_;
};

}  // namespace ep2::compose

#endif  // ENVPOOL2_CORE_COMPOSE_MIXED_FIELDS_H_
