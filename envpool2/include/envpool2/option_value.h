// The value of an option, as Python gave it: None, a number, text, bytes, or a
// list or dict of those.
#ifndef ENVPOOL2_OPTION_VALUE_H_
#define ENVPOOL2_OPTION_VALUE_H_

#include <cstdint>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/field.h"

namespace ep2 {

// Reaches Python as a TypeError; any other exception as a ValueError.
struct WrongType : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

class OptionValue {
 public:
  OptionValue() = default;  // None
  OptionValue(const char* text) : OptionValue(std::string(text)) {}
  OptionValue(std::string text)
      : type_(EP2_OPTION_TEXT), text_(std::move(text)) {}

  template <typename T, typename = std::enable_if_t<std::is_arithmetic_v<T>>>
  OptionValue(T number) {
    if constexpr (std::is_floating_point_v<T>) {
      type_ = EP2_OPTION_REAL;
      real_ = number;
    } else {
      type_ = std::is_same_v<T, bool> ? EP2_OPTION_BOOL : EP2_OPTION_INT;
      integer_ = static_cast<int64_t>(number);
    }
  }

  // A list, which Python sees as a tuple.
  template <typename T>
  OptionValue(const std::vector<T>& items)
      : type_(EP2_OPTION_LIST), items_(items.begin(), items.end()) {}

  static OptionValue Bytes(std::string bytes) {
    OptionValue value(std::move(bytes));
    value.type_ = EP2_OPTION_BYTES;
    return value;
  }

  static OptionValue Dict(
      std::vector<std::pair<std::string, OptionValue>> items) {
    OptionValue dict;
    dict.type_ = EP2_OPTION_DICT;
    for (auto& [key, item] : items) {
      dict.items_.push_back(std::move(item).Named(key));
    }
    return dict;
  }

  // A deep copy.
  explicit OptionValue(const ep2_option& option)
      : name_(option.name), type_(option.type), real_(option.real) {
    if (type_ == EP2_OPTION_TEXT) {
      text_ = option.text;
    } else if (type_ == EP2_OPTION_BYTES) {
      text_.assign(option.text, option.integer);
    } else if (is_list() || is_dict()) {
      for (const ep2_option& item : ep2_option_items(&option)) {
        items_.emplace_back(item);
      }
    } else {
      integer_ = option.integer;
    }
  }

  OptionValue Named(std::string name) && {
    name_ = std::move(name);
    return std::move(*this);
  }

  // The option's name, or an item's key in its dict.
  const std::string& name() const { return name_; }
  ep2_option_type type() const { return type_; }
  bool is_none() const { return type_ == EP2_OPTION_NONE; }
  bool is_int() const { return type_ == EP2_OPTION_INT; }
  bool is_number() const { return is_int() || type_ == EP2_OPTION_REAL; }
  bool is_text() const { return type_ == EP2_OPTION_TEXT; }
  bool is_bytes() const { return type_ == EP2_OPTION_BYTES; }
  bool is_list() const { return type_ == EP2_OPTION_LIST; }
  bool is_dict() const { return type_ == EP2_OPTION_DICT; }

  // Each throws WrongType for a value of another kind.
  bool AsBool() const {
    const bool zero_or_one = is_int() && (integer_ == 0 || integer_ == 1);
    Expect(type_ == EP2_OPTION_BOOL || zero_or_one, "a bool");
    return integer_ != 0;
  }
  int64_t AsInt() const {
    Expect(is_int(), "an int");
    return integer_;
  }
  double AsReal() const {
    Expect(is_number(), "a number");
    return is_int() ? static_cast<double>(integer_) : real_;
  }
  const std::string& AsText() const {
    Expect(is_text(), "a string");
    return text_;
  }
  const std::string& AsBytes() const {
    Expect(is_bytes(), "bytes");
    return text_;
  }
  const std::vector<OptionValue>& AsList() const {
    Expect(is_list(), "a list");
    return items_;
  }
  const std::vector<OptionValue>& AsDict() const {
    Expect(is_dict(), "a dict");
    return items_;
  }

  // Throws "<name> must be <kind>, got <value>" unless `holds`.
  void Expect(bool holds, const std::string& kind) const {
    if (holds) return;
    throw WrongType((name_.empty() ? "an item of an option" : name_) +
                    " must be " + kind + ", got " + Show());
  }

  // Much as Python would write it.
  std::string Show() const {
    switch (type_) {
      case EP2_OPTION_NONE:
        return "None";
      case EP2_OPTION_BOOL:
        return integer_ ? "True" : "False";
      case EP2_OPTION_INT:
        return std::to_string(integer_);
      case EP2_OPTION_REAL: {
        char digits[32];
        std::snprintf(digits, sizeof(digits), "%.15g", real_);
        const std::string text = digits;
        return text.find_first_of(".en") == text.npos ? text + ".0" : text;
      }
      case EP2_OPTION_TEXT:
        return "'" + text_ + "'";
      case EP2_OPTION_BYTES:
        return std::to_string(text_.size()) + " bytes";
      case EP2_OPTION_LIST:
      case EP2_OPTION_DICT:
        return ShowItems();
      default:
        return "an object of another type";
    }
  }

  // The same value in the ABI's form. It points into this object, and holds
  // until this object changes, moves or is viewed again.
  ep2_option View() {
    ep2_option option{name_.c_str(), type_, integer_, real_, nullptr};
    if (is_text() || is_bytes()) option.text = text_.c_str();
    if (is_bytes()) option.integer = static_cast<int64_t>(text_.size());
    if (is_list() || is_dict()) {
      const ep2_options items = ViewAll(items_, item_views_);
      option.integer = items.count;
      option.text = reinterpret_cast<const char*>(items.items);
    }
    return option;
  }

  static ep2_options ViewAll(std::vector<OptionValue>& values,
                             std::vector<ep2_option>& views) {
    views.clear();
    for (OptionValue& value : values) views.push_back(value.View());
    return {views.data(), static_cast<int32_t>(views.size())};
  }

 private:
  std::string ShowItems() const {
    constexpr size_t kMostShown = 8;
    std::string text;
    for (size_t i = 0; i < items_.size() && i < kMostShown; ++i) {
      if (i > 0) text += ", ";
      if (is_dict()) text += "'" + items_[i].name_ + "': ";
      text += items_[i].Show();
    }
    if (items_.size() > kMostShown) text += ", ...";
    return is_dict() ? "{" + text + "}" : "(" + text + ")";
  }

  std::string name_;
  ep2_option_type type_ = EP2_OPTION_NONE;
  int64_t integer_ = 0;
  double real_ = 0;
  std::string text_;
  std::vector<OptionValue> items_;
  std::vector<ep2_option> item_views_;
};

}  // namespace ep2

#endif  // ENVPOOL2_OPTION_VALUE_H_
