#include "envpool2/sim/mujoco/model_arrays.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace ep2::physics {

const void* ModelArray::In(const mjModel& model) const {
  const void* place = reinterpret_cast<const char*>(&model) + offset;
  if (!is_option) std::memcpy(&place, place, sizeof(place));
  return place;
}

double ModelArray::At(const mjModel& model, int64_t item) const {
  return is_float ? static_cast<const float*>(In(model))[item]
                  : static_cast<const double*>(In(model))[item];
}

bool ModelArray::Holds(const mjModel& model, const double* values) const {
  if (items == 0) return true;
  if (!is_float) return !std::memcmp(In(model), values, items * sizeof(double));
  return std::equal(values, values + items,
                    static_cast<const float*>(In(model)),
                    [](double value, float held) {
                      const auto narrow = static_cast<float>(value);
                      return !std::memcmp(&narrow, &held, sizeof(held));
                    });
}

void ModelArray::Fill(void* array, const double* values) const {
  if (is_float) {
    std::copy_n(values, items, static_cast<float*>(array));
  } else {
    std::copy_n(values, items, static_cast<double*>(array));
  }
}

std::optional<ModelArray> ModelArrayNamed(const mjModel& model,
                                          const std::string& wanted) {
  MJMODEL_POINTERS_PREAMBLE((&model))
  constexpr int64_t kNoAxis = -1;
  const struct {
    const char* name;
    bool is_real, is_float, is_option;
    int64_t rows, columns;
    size_t offset;
  } all[] = {
#define X(type, name, rows, columns)                          \
  {#name,                                                     \
   std::is_floating_point_v<type>,                            \
   std::is_same_v<type, float>,                               \
   false,                                                     \
   model.rows,                                                \
   (#columns[0] == '1' && !#columns[1]) ? kNoAxis : +columns, \
   offsetof(mjModel, name)},
      MJMODEL_POINTERS
#undef X
#define XVEC(type, name, size)                                  \
  {#name,   std::is_floating_point_v<type>, false, true, +size, \
   kNoAxis, offsetof(mjModel, opt.name)},
#define X(type, name, size) XVEC(type, name, kNoAxis)
          MJOPTION_FIELDS
#undef X
#undef XVEC
  };
  for (const auto& each : all) {
    if (!each.is_real || wanted != each.name) continue;
    ModelArray array{each.name,      {},         1, each.is_float,
                     each.is_option, each.offset};
    for (const int64_t extent : {each.rows, each.columns}) {
      if (extent == kNoAxis) continue;
      array.shape.push_back(extent);
      array.items *= extent;
    }
    return array;
  }
  return std::nullopt;
}

}  // namespace ep2::physics
