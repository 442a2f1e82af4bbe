// The kinds of option that several tasks have.
#include <stdexcept>
#include <vector>

#include "envpool2/envs/minigrid/rules.h"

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

}  // namespace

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
  const std::string given =
      spec.TextOption(name, std::string(NameOf(value)).c_str());
  std::string valid;
  for (Type choice : choices) {
    if (given == NameOf(choice)) return choice;
    valid.append(valid.empty() ? "'" : "' or '").append(NameOf(choice));
  }
  throw std::invalid_argument(std::string(name) + " must be " + valid +
                              "', got '" + given + "'");
}

}  // namespace ep2::minigrid
