#include "envpool2/envs/minigrid/options.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace ep2::minigrid {
namespace {

std::string TextOf(int64_t x, int64_t y) {
  return "(" + std::to_string(x) + "," + std::to_string(y) + ")";
}

OptionValue ParsePoint(const OptionValue& given, Area allowed) {
  if (given.is_none()) return given;
  given.Expect(given.is_list() && given.AsList().size() == 2 &&
                   given.AsList()[0].is_int() && given.AsList()[1].is_int(),
               "a pair of integers");
  const int64_t x = given.AsList()[0].AsInt(), y = given.AsList()[1].AsInt();
  const Point first = allowed.corner;
  const Point last = first + Point{allowed.width - 1, allowed.height - 1};
  if (x >= first.x && y >= first.y && x <= last.x && y <= last.y) return given;
  throw std::invalid_argument(given.name() + " must be from " +
                              TextOf(first.x, first.y) + " to " +
                              TextOf(last.x, last.y) + ", got " + TextOf(x, y));
}

int IndexOf(const char* option, const std::string& given, const Names& names) {
  const auto found = std::find(names.begin(), names.end(), given);
  if (found != names.end()) return found - names.begin();
  std::string valid;
  for (std::string_view name : names) {
    valid.append(valid.empty() ? "'" : "' or '").append(name);
  }
  throw std::invalid_argument(std::string(option) + " must be " + valid +
                              "', got '" + given + "'");
}

}  // namespace

std::optional<int> MaxStepsOption(Spec& spec, std::optional<int> usual) {
  const OptionValue own = usual ? OptionValue(*usual) : OptionValue();
  const OptionValue steps =
      spec.Option("max_steps", own, [&](const OptionValue& given) {
        if (given.is_none()) return own;
        if (given.AsInt() >= 1 && given.AsInt() <= INT32_MAX) return given;
        throw std::invalid_argument("max_steps must be from 1 to " +
                                    std::to_string(INT32_MAX) + ", got " +
                                    given.Show());
      });
  if (steps.is_none()) return std::nullopt;
  return static_cast<int>(steps.AsInt());
}

int OddSizeOption(Spec& spec, const char* name, int value, int least,
                  int most) {
  value = static_cast<int>(spec.IntOption(name, value, least, most));
  if (value % 2 == 1) return value;
  throw std::invalid_argument(std::string(name) + " must be odd, got " +
                              std::to_string(value));
}

std::optional<Point> PointOption(Spec& spec, const char* name,
                                 std::optional<Point> value, Area allowed) {
  const OptionValue point = spec.Option(
      name,
      value ? OptionValue(std::vector{value->x, value->y}) : OptionValue(),
      [&](const OptionValue& given) { return ParsePoint(given, allowed); });
  if (point.is_none()) return std::nullopt;
  return Point{static_cast<int>(point.AsList()[0].AsInt()),
               static_cast<int>(point.AsList()[1].AsInt())};
}

Type TypeOption(Spec& spec, const char* name, Type value,
                std::initializer_list<Type> choices) {
  Names names;
  for (Type choice : choices) names.push_back(NameOf(choice));
  const int usual = IndexOf(name, std::string(NameOf(value)), names);
  return choices.begin()[NameOption(spec, name, usual, names)];
}

int NameOption(Spec& spec, const char* name, int value, const Names& names) {
  return IndexOf(name, spec.TextOption(name, std::string(names[value]).c_str()),
                 names);
}

std::optional<int> NameOrNoneOption(Spec& spec, const char* name,
                                    std::optional<int> value,
                                    const Names& names) {
  const OptionValue chosen = spec.AnyOption(
      name, value ? OptionValue(std::string(names[*value])) : OptionValue());
  if (chosen.is_none()) return std::nullopt;
  return IndexOf(name, chosen.AsText(), names);
}

std::vector<int> NamesOption(Spec& spec, const char* name,
                             const std::vector<int>& values,
                             const Names& names) {
  std::vector<std::string> usual;
  for (int value : values) usual.emplace_back(names[value]);
  const OptionValue chosen = spec.AnyOption(name, usual);
  const char* const kind = "a list of one or more strings";
  chosen.Expect(chosen.is_list() && !chosen.AsList().empty(), kind);
  std::vector<int> indices;
  for (const OptionValue& item : chosen.AsList()) {
    chosen.Expect(item.is_text(), kind);
    indices.push_back(IndexOf(name, item.AsText(), names));
  }
  return indices;
}

}  // namespace ep2::minigrid
