// An env's observation and info, kept as one run of numbers.
//
// A task writes its fields in one place. Running that code once with a list to
// fill gives the spaces, so the two cannot disagree.
#ifndef ENVPOOL2_SIM_MUJOCO_VIEW_H_
#define ENVPOOL2_SIM_MUJOCO_VIEW_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "envpool2/objects.h"
#include "envpool2/sim/mujoco/pixels.h"

namespace ep2::physics {

struct ViewField {
  const char* key;
  ep2_dtype dtype;  // FLOAT64, FLOAT32 or INT64
  int rank;
  int columns;
  int64_t items = 0;

  std::vector<int64_t> Shape() const {
    if (rank == 2) return {items / columns, columns};
    return std::vector<int64_t>(rank, items);
  }
};

class View {
 public:
  // Replaces `values`, and lists the fields in `fields` if there is one.
  explicit View(std::vector<double>& values,
                std::vector<ViewField>* fields = nullptr)
      : values_(values), fields_(fields) {
    values_.clear();
  }

  void Scalar(const char* key, double value, ep2_dtype dtype = EP2_FLOAT64) {
    Begin({key, dtype, 0, 1}).Add(value);
  }

  // Each begins a field, which Add fills.
  View& Vector(const char* key) { return Begin({key, EP2_FLOAT64, 1, 1}); }
  View& Matrix(const char* key, int columns) {
    return Begin({key, EP2_FLOAT64, 2, columns});
  }

  View& Add(double value) {
    values_.push_back(value);
    return Count(1);
  }

  View& Add(const double* values, int64_t count) {
    values_.insert(values_.end(), values, values + count);
    return Count(count);
  }

  template <typename Function>
  View& Add(const double* values, int64_t count, Function function) {
    for (int64_t i = 0; i < count; ++i) Add(function(values[i]));
    return *this;
  }

  template <typename Function>
  View& Pick(const double* values, const std::vector<int>& places,
             Function function) {
    for (int place : places) Add(function(values[place]));
    return *this;
  }

  View& Pick(const double* values, const std::vector<int>& places) {
    return Pick(values, places, [](double value) { return value; });
  }

 private:
  View& Begin(const ViewField& field) {
    if (fields_) fields_->push_back(field);
    return *this;
  }

  View& Count(int64_t items) {
    if (fields_) fields_->back().items += items;
    return *this;
  }

  std::vector<double>& values_;
  std::vector<ViewField>* fields_;
};

// Writes the fields that `pixels` leave in the row.
inline void WriteView(const std::vector<ViewField>& fields,
                      const double* values, const Pixels& pixels,
                      const Row& row) {
  // Also defined for the numbers of a damaged snapshot.
  const auto whole = [](double value) {
    return std::abs(value) < 0x1p63 ? static_cast<int64_t>(value) : 0;
  };
  int number = 0;
  for (const ViewField& field : fields) {
    const double* end = values + field.items;
    const int index = pixels.PlaceOf(number++);
    if (index < 0) {
      // The pixels replace it.
    } else if (field.dtype == EP2_FLOAT64) {
      std::copy(values, end, row.Field<double>(index));
    } else if (field.dtype == EP2_FLOAT32) {
      std::copy(values, end, row.Field<float>(index));
    } else {
      std::transform(values, end, row.Field<int64_t>(index), whole);
    }
    values = end;
  }
}

}  // namespace ep2::physics

#endif  // ENVPOOL2_SIM_MUJOCO_VIEW_H_
