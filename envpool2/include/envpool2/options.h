// The members of Spec that declare options. Each takes the option's name and
// default, and returns the user's value or that default.
#ifndef ENVPOOL2_OPTIONS_H_
#define ENVPOOL2_OPTIONS_H_

#include <cmath>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/extension.h"
#include "envpool2/field.h"
#include "envpool2/option_value.h"

namespace ep2::internal {

// Options are read once, at `make`, so none of this is worth inlining.
#define EP2_COLD __attribute__((cold, noinline))

class OptionTable {
 public:
  EP2_COLD bool BoolOption(const char* name, bool value) {
    return Option(name, value, [](const OptionValue& v) { return v.AsBool(); });
  }

  EP2_COLD int64_t IntOption(const char* name, int64_t value, int64_t low,
                             int64_t high) {
    return Option(name, value, [=](const OptionValue& given) {
      const int64_t number = given.AsInt();
      if (number >= low && number <= high) return number;
      Refuse(given,
             "from " + std::to_string(low) + " to " + std::to_string(high));
    });
  }

  EP2_COLD double RealOption(const char* name, double value) {
    value = LimitOption(name, value);
    if (std::isinf(value)) Refuse(values_.back(), "finite");
    return value;
  }

  // A real number that may be infinite.
  EP2_COLD double LimitOption(const char* name, double value) {
    return Option(name, value, [](const OptionValue& given) {
      if (std::isnan(given.AsReal())) Refuse(given, "a number");
      return given.AsReal();
    });
  }

  EP2_COLD std::string TextOption(const char* name, const char* value) {
    return Option(name, value, [](const OptionValue& v) { return v.AsText(); });
  }

  // As many numbers as the default has. They may be infinite.
  EP2_COLD std::vector<double> RealsOption(const char* name,
                                           const std::vector<double>& values) {
    return Option(name, values, [&](const OptionValue& given) {
      const std::string kind = values.size() == 2
                                   ? "a pair of numbers"
                                   : std::to_string(values.size()) + " numbers";
      given.Expect(given.is_list() && given.AsList().size() == values.size(),
                   kind);
      std::vector<double> numbers;
      for (const OptionValue& item : given.AsList()) {
        given.Expect(item.is_number(), kind);
        if (std::isnan(item.AsReal())) Refuse(given, kind);
        numbers.push_back(item.AsReal());
      }
      return numbers;
    });
  }

  // Any value, as it was given.
  EP2_COLD OptionValue AnyOption(const char* name, OptionValue value = {}) {
    return Option(name, std::move(value), [](const OptionValue& given) {
      given.Expect(IsPlain(given),
                   "made of None, numbers, strings, bytes, lists and dicts");
      return given;
    });
  }

  // The general form. `parse` gets the user's value and then the default, and
  // so must change nothing. It throws if it is wrong, and returns what is then
  // in force: anything that converts to an OptionValue. Equal choices should
  // give equal results, since saved states are matched by those.
  template <typename Parse>
  auto Option(const char* name, OptionValue value, Parse parse)
      -> decltype(parse(value)) {
    value = std::move(value).Named(name);
    auto in_force = parse(Given(name).value_or(value));
    try {
      value = parse(value);
    } catch (const std::invalid_argument&) {
      // The default of an option that must be given need not be valid.
    }
    Record(name, in_force, std::move(value));
    return in_force;
  }

  // What the user gave, without declaring anything.
  EP2_COLD std::optional<OptionValue> Given(const std::string& name) const {
    for (const ep2_option& option : given_) {
      if (name == option.name) return OptionValue(option);
    }
    return std::nullopt;
  }

  // For an option that is either a name or a number.
  EP2_COLD bool IsGivenAsText(const char* name) const {
    const std::optional<OptionValue> given = Given(name);
    return given && given->is_text();
  }

  // Each marks an option that has been declared; see extension.h.
  void NotInState(const char* name) { Mark(name, EP2_OPTION_NOT_IN_STATE); }
  void Internal(const char* name) { Mark(name, EP2_OPTION_INTERNAL); }

 protected:
  explicit OptionTable(ep2_options given) : given_(given) {}
  EP2_COLD ~OptionTable() {}

  EP2_COLD void FinishOptions(ep2_spec& spec, ep2_spec_extension& extension) {
    given_ = {};
    spec.options = OptionValue::ViewAll(values_, value_views_);
    extension.option_defaults =
        OptionValue::ViewAll(defaults_, default_views_).items;
    extension.option_flags = flags_.data();
  }

 private:
  [[noreturn]] static void Refuse(const OptionValue& given,
                                  const std::string& wanted) {
    throw std::invalid_argument(given.name() + " must be " + wanted + ", got " +
                                given.Show());
  }

  static bool IsPlain(const OptionValue& value) {
    if (!value.is_list() && !value.is_dict()) {
      return value.type() != EP2_OPTION_OTHER;
    }
    for (const auto& item : value.is_list() ? value.AsList() : value.AsDict()) {
      if (!IsPlain(item)) return false;
    }
    return true;
  }

  EP2_COLD void Record(const char* name, OptionValue in_force,
                       OptionValue by_default) {
    values_.push_back(std::move(in_force).Named(name));
    defaults_.push_back(std::move(by_default).Named(name));
    flags_.push_back(0);
  }

  EP2_COLD void Mark(const std::string& name, uint8_t flag) {
    for (size_t i = values_.size(); i-- > 0;) {
      if (values_[i].name() != name) continue;
      flags_[i] |= flag;
      return;
    }
    throw std::logic_error("declare the option " + name + " before marking it");
  }

  ep2_options given_;
  std::vector<OptionValue> values_, defaults_;
  std::vector<uint8_t> flags_;
  std::vector<ep2_option> value_views_, default_views_;
};

#undef EP2_COLD

}  // namespace ep2::internal

#endif  // ENVPOOL2_OPTIONS_H_
