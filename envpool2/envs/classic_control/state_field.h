// The field `state`, which is Gymnasium's attribute of that name.
//
// Besides what Columns needs, `Rules` has
//   kStateMembers           the places in State of that field's elements
//   Complete(State&)        brings the other members in line with those
#ifndef ENVPOOL2_ENVS_CLASSIC_CONTROL_STATE_FIELD_H_
#define ENVPOOL2_ENVS_CLASSIC_CONTROL_STATE_FIELD_H_

#include <cstring>
#include <iterator>

#include "envpool2/columns.h"
#include "envpool2/computed_fields.h"

namespace ep2 {

template <typename Rules>
class ColumnsWithState : public Columns<Rules> {
 public:
  class Config : public Rules {
   public:
    explicit Config(Spec& spec)
        : Rules(spec),
          spec_(spec.Declared()),
          fields_(
              spec,
              [this](const double*, const uint8_t* snapshot,
                     double* const* values) {
                Read(snapshot + MembersOffset(), values[0]);
              },
              [this](int, const double* values, uint8_t* snapshot) {
                Write(values, snapshot + MembersOffset());
              }) {
      const int64_t size = std::size(Rules::kStateMembers);
      fields_.Add("state", Box(EP2_FLOAT64, {size}, {-kLargest}, {kLargest}),
                  Archive::kWritable);
    }

   private:
    // A snapshot ends with the members of State, as doubles.
    size_t MembersOffset() const {
      return spec_.state_bytes - kMembers * sizeof(double);
    }

    const ep2_spec& spec_;
    ComputedFields fields_;
  };

  using Columns<Rules>::Columns;

 private:
  using State = typename Rules::State;
  static constexpr int kMembers = sizeof(State) / sizeof(Reals);
  // Far beyond any state that a task reaches, and far from overflow.
  static constexpr double kLargest = 1e6;

  static void Read(const uint8_t* members, double* values) {
    for (const int member : Rules::kStateMembers) {
      std::memcpy(values++, members + member * sizeof(double), sizeof(double));
    }
  }

  static void Write(const double* values, uint8_t* members) {
    double numbers[kMembers];
    std::memcpy(numbers, members, sizeof(numbers));
    for (const int member : Rules::kStateMembers) numbers[member] = *values++;
    Reals lanes[kMembers];
    for (int i = 0; i < kMembers; ++i) lanes[i] = All(numbers[i]);
    State state;
    std::memcpy(&state, lanes, sizeof(state));
    Rules::Complete(state);
    std::memcpy(lanes, &state, sizeof(state));
    for (int i = 0; i < kMembers; ++i) numbers[i] = lanes[i][0];
    std::memcpy(members, numbers, sizeof(numbers));
  }
};

}  // namespace ep2

#endif  // ENVPOOL2_ENVS_CLASSIC_CONTROL_STATE_FIELD_H_
