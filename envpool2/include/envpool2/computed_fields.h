// Named fields that a snapshot does not hold as they are, such as the poses
// that follow from a robot's joints. They are computed when the user asks, so
// they cost a step nothing, and a task can gain them with no new state_version.
//
// A family that has any also exports envpool2_computed_fields(), which gives
// those of a spec, or null. In C++ a task's Config has a ComputedFields member.
#ifndef ENVPOOL2_COMPUTED_FIELDS_H_
#define ENVPOOL2_COMPUTED_FIELDS_H_

#include "envpool2/extension.h"

#ifdef __cplusplus
extern "C" {
#endif

// It grows as the structs of extension.h do. Both functions may be called on
// several threads at once, with snapshots of any alignment that `save` wrote.
typedef struct ep2_computed_fields {
  size_t struct_size;
  // They hold FLOAT64, and their offsets mean nothing.
  ep2_state_fields fields;
  const void* context;  // the family's own
  // Fills values[i] for each field i whose entry is not null. Returns 0 if it
  // cannot, and the user then gets NaN.
  uint8_t (*read)(const void* context, const double* params,
                  const uint8_t* snapshot, double* const* values);
  // Changes the snapshot so that a writable field has these values, which are
  // within its bounds. It may be null if no field is writable.
  void (*write)(const void* context, int32_t field, const double* values,
                uint8_t* snapshot);
} ep2_computed_fields;

typedef const ep2_computed_fields* ep2_computed_fields_function(
    const ep2_spec* spec);

#ifdef __cplusplus
}

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/spec.h"

namespace ep2 {

// Hidden, or the dynamic linker would merge the lists of all families.
class __attribute__((visibility("hidden"))) ComputedFields {
 public:
  // As in ep2_computed_fields. The first throws if it fails, the second never.
  using Read = std::function<void(const double* params, const uint8_t* snapshot,
                                  double* const* values)>;
  using Write =
      std::function<void(int field, const double* values, uint8_t* snapshot)>;

  ComputedFields(Spec& spec, Read read, Write write = {})
      : spec_(&spec.Declared()),
        read_(std::move(read)),
        write_(std::move(write)) {
    view_.struct_size = sizeof(view_);
    view_.context = this;
    view_.read = CallRead;
    view_.write = write_ ? CallWrite : nullptr;
    const std::lock_guard lock(Known().mutex);
    Known().by_spec[spec_] = &view_;
  }
  ComputedFields(const ComputedFields&) = delete;
  ComputedFields& operator=(const ComputedFields&) = delete;
  ~ComputedFields() {
    const std::lock_guard lock(Known().mutex);
    Known().by_spec.erase(spec_);
  }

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

  static const ep2_computed_fields* Of(const ep2_spec* spec) {
    const std::lock_guard lock(Known().mutex);
    const auto found = Known().by_spec.find(spec);
    return found == Known().by_spec.end() ? nullptr : found->second;
  }

 private:
  struct Registry {
    std::mutex mutex;
    std::map<const ep2_spec*, const ep2_computed_fields*> by_spec;
  };
  // Never freed, since a spec may outlive static destructors.
  static Registry& Known() {
    static auto* registry = new Registry;
    return *registry;
  }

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

  const ep2_spec* spec_;
  Read read_;
  Write write_;
  // A deque, because the fields point into its elements.
  std::deque<std::pair<std::string, Space>> declared_;
  std::vector<ep2_state_field> fields_;
  ep2_computed_fields view_{};
};

}  // namespace ep2

extern "C"
    __attribute__((used,
                   visibility("default"))) inline const ep2_computed_fields*
    envpool2_computed_fields(const ep2_spec* spec) {
  return ep2::ComputedFields::Of(spec);
}

#endif  // __cplusplus
#endif  // ENVPOOL2_COMPUTED_FIELDS_H_
