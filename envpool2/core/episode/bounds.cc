#include "envpool2/core/episode/bounds.h"

#include <cmath>
#include <limits>
#include <sstream>
#include <string>

#include "envpool2/core/error.h"
#include "envpool2/core/real_numbers.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

std::string DescribeRange(double low, double high) {
  std::ostringstream text;
  text << "a finite number";
  if (low == std::numeric_limits<double>::min()) {
    text << " above 0";
  } else if (std::isfinite(low)) {
    text << " of at least " << low;
  }
  if (std::isfinite(high)) text << " up to " << high;
  return text.str();
}

}  // namespace

double NumberAt(ep2_dtype dtype, const void* values, size_t index) {
  switch (dtype) {
    case EP2_BOOL:
    case EP2_UINT8:
      return ReadAt<uint8_t>(values, index);
    case EP2_INT8:
      return ReadAt<int8_t>(values, index);
    case EP2_INT16:
      return ReadAt<int16_t>(values, index);
    case EP2_UINT16:
      return ReadAt<uint16_t>(values, index);
    case EP2_INT32:
      return ReadAt<int32_t>(values, index);
    case EP2_UINT32:
      return ReadAt<uint32_t>(values, index);
    case EP2_INT64:
      return static_cast<double>(ReadAt<int64_t>(values, index));
    case EP2_UINT64:
      return static_cast<double>(ReadAt<uint64_t>(values, index));
    case EP2_FLOAT16:
      return FromHalf(ReadAt<uint16_t>(values, index));
    case EP2_FLOAT32:
      return ReadAt<float>(values, index);
    default:
      return ReadAt<double>(values, index);
  }
}

void CheckBounds(int32_t env, const char* kind, const ep2_field& field,
                 const void* values) {
  const size_t items = RowItems(field);
  for (size_t i = 0; i < items; ++i) {
    const double value = NumberAt(field.dtype, values, i);
    const size_t bound = field.num_bounds == 1 ? 0 : i;
    const double low = field.low[bound], high = field.high[bound];
    if (std::isfinite(value) && value >= low && value <= high) continue;
    Throw(Fault::kValue, "env ", env, ": ", kind, " ", field.path,
          items > 1 ? " element " + std::to_string(i) : "", " is ", value,
          ", expected ", DescribeRange(low, high));
  }
}

}  // namespace ep2
