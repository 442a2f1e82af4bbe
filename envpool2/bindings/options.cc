#include "envpool2/bindings/options.h"

#include <string>
#include <utility>
#include <vector>

#include "envpool2/core/error.h"

namespace ep2 {
namespace {

using NamedValues = std::vector<std::pair<std::string, OptionValue>>;

// Converts the value of one option, which its errors name.
class Converter {
 public:
  explicit Converter(std::string name) : name_(std::move(name)) {}

  OptionValue Convert(py::handle value, int depth) const {
    // This also ends a list that holds itself.
    constexpr int kDeepest = 32;
    if (depth > kDeepest) Throw(Fault::kValue, name_, " is nested too deeply");
    if (value.is_none()) return {};
    if (PyBool_Check(value.ptr())) return value.cast<bool>();
    if (py::isinstance<py::int_>(value)) return Integer(value);
    if (py::isinstance<py::float_>(value)) return value.cast<double>();
    if (py::isinstance<py::str>(value)) return Text(value);
    if (py::isinstance<py::bytes>(value)) {
      return OptionValue::Bytes(value.cast<std::string>());
    }
    if (py::isinstance<py::list>(value) || py::isinstance<py::tuple>(value)) {
      std::vector<OptionValue> items;
      for (py::handle item : value) items.push_back(Convert(item, depth + 1));
      return items;
    }
    if (py::isinstance<py::dict>(value)) {
      NamedValues items;
      for (const auto& [key, item] : value.cast<py::dict>()) {
        if (!py::isinstance<py::str>(key)) return Other();
        items.emplace_back(Text(key), Convert(item, depth + 1));
      }
      return OptionValue::Dict(std::move(items));
    }
    // The arrays and scalars of NumPy, JAX and their like.
    if (py::hasattr(value, "tolist")) {
      return Convert(value.attr("tolist")(), depth + 1);
    }
    return Other();
  }

 private:
  static OptionValue Other() {
    return OptionValue(ep2_option{"", EP2_OPTION_OTHER, 0, 0, nullptr});
  }

  int64_t Integer(py::handle value) const {
    int overflow = 0;
    const int64_t integer =
        PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow) Throw(Fault::kValue, name_, " is too large");
    return integer;
  }

  std::string Text(py::handle value) const {
    std::string text = py::str(value);
    if (text.find('\0') != text.npos) {
      Throw(Fault::kValue, name_, " must not hold a null character");
    }
    return text;
  }

  const std::string name_;
};

}  // namespace

OptionValue OptionsFromPython(const py::dict& options) {
  NamedValues values;
  for (const auto& [key, value] : options) {
    const std::string name = py::str(key);
    values.emplace_back(name, Converter(name).Convert(value, 0));
  }
  return OptionValue::Dict(std::move(values));
}

py::object OptionToPython(const ep2_option& option) {
  switch (option.type) {
    case EP2_OPTION_BOOL:
      return py::bool_(option.integer != 0);
    case EP2_OPTION_INT:
      return py::int_(option.integer);
    case EP2_OPTION_TEXT:
      return py::str(option.text);
    case EP2_OPTION_NONE:
      return py::none();
    case EP2_OPTION_BYTES:
      return py::bytes(option.text, option.integer);
    case EP2_OPTION_LIST: {
      py::list items;
      for (const ep2_option& item : ep2_option_items(&option)) {
        items.append(OptionToPython(item));
      }
      return py::tuple(items);
    }
    case EP2_OPTION_DICT:
      return OptionsToPython(ep2_option_items(&option));
    default:
      return py::float_(option.real);
  }
}

py::dict OptionsToPython(ep2_options options) {
  py::dict values;
  for (const ep2_option& option : options)
    values[option.name] = OptionToPython(option);
  return values;
}

}  // namespace ep2
