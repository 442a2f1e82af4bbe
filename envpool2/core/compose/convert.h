// Copies numbers from one dtype to another.
#ifndef ENVPOOL2_CORE_COMPOSE_CONVERT_H_
#define ENVPOOL2_CORE_COMPOSE_CONVERT_H_

#include <cstddef>

#include "envpool2/abi.h"

namespace ep2::compose {

// `to_dtype` must be `from_dtype`, or what NumPy's result_type makes of it and
// some other dtype. Both arrays are aligned.
void Convert(ep2_dtype from_dtype, const void* from, ep2_dtype to_dtype,
             void* to, size_t items);

}  // namespace ep2::compose

#endif  // ENVPOOL2_CORE_COMPOSE_CONVERT_H_
