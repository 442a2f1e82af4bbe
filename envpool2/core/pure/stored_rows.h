// Converts one row of a call between a pure state and the stored format. What
// cannot be converted becomes zeros, which neither side takes for a state.
#ifndef ENVPOOL2_CORE_PURE_STORED_ROWS_H_
#define ENVPOOL2_CORE_PURE_STORED_ROWS_H_

#include <cstdint>

#include "envpool2/core/pure/pure_task.h"

namespace ep2 {

void WriteStoredRow(const PureTask& pure, const PureCall& call, int32_t row);
void ReadStoredRow(const PureTask& pure, const PureCall& call, int32_t row);

}  // namespace ep2

#endif  // ENVPOOL2_CORE_PURE_STORED_ROWS_H_
