// Named fields that a snapshot does not hold as they are, such as the poses
// that follow from a robot's joints. They are computed when the user asks, so
// they cost a step nothing, and a task can gain them with no new state_version.
//
// A task that has any gives its Config a ComputedFields member.
#ifndef ENVPOOL2_COMPUTED_FIELDS_H_
#define ENVPOOL2_COMPUTED_FIELDS_H_

#include <deque>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/extension.h"
#include "envpool2/spec.h"

namespace ep2 {

class ComputedFields {
 public:
  // As in ep2_computed_fields. The first throws if it fails, the second never.
  using Read = std::function<void(const double* params, const uint8_t* snapshot,
                                  double* const* values)>;
  using Write =
      std::function<void(int field, const double* values, uint8_t* snapshot)>;

  ComputedFields(Spec& spec, Read read, Write write = {})
      : read_(std::move(read)), write_(std::move(write)) {
    view_.struct_size = sizeof(view_);
    view_.context = this;
    view_.read = CallRead;
    view_.write = write_ ? CallWrite : nullptr;
    spec.Computed(&view_);
  }
  ComputedFields(const ComputedFields&) = delete;
  ComputedFields& operator=(const ComputedFields&) = delete;

  // Fields are numbered in the order of these calls.
  void Add(std::string name, Space space,
           Archive::Access access = Archive::kReadable) {
    if (space.shape.size() > EP2_MAX_RANK ||
        space.low.size() != space.high.size()) {
      throw std::invalid_argument("the field " + name + " has no valid space");
    }
    const auto& [path, box] =
        declared_.emplace_back(std::move(name), std::move(space));
    ep2_field field{};
    field.path = path.c_str();
    field.dtype = box.dtype;
    for (int64_t extent : box.shape) field.shape[field.rank++] = extent;
    field.low = box.low.data();
    field.high = box.high.data();
    field.num_bounds = static_cast<int64_t>(box.low.size());
    fields_.push_back({field, 0, access});
    view_.fields = {fields_.data(), static_cast<int32_t>(fields_.size()),
                    sizeof(ep2_state_field)};
  }

 private:
  static uint8_t CallRead(const void* self, const double* params,
                          const uint8_t* snapshot, double* const* values) try {
    static_cast<const ComputedFields*>(self)->read_(params, snapshot, values);
    return true;
  } catch (...) {
    return false;
  }

  static void CallWrite(const void* self, int32_t field, const double* values,
                        uint8_t* snapshot) noexcept {
    static_cast<const ComputedFields*>(self)->write_(field, values, snapshot);
  }

  Read read_;
  Write write_;
  // A deque, because the fields point into its elements.
  std::deque<std::pair<std::string, Space>> declared_;
  std::vector<ep2_state_field> fields_;
  ep2_computed_fields view_{};
};

}  // namespace ep2

#endif  // ENVPOOL2_COMPUTED_FIELDS_H_
