// The kinds of option that several tasks have.
#include <sstream>
#include <stdexcept>

#include "envpool2/envs/minigrid/task.h"

namespace ep2::minigrid {
namespace {

std::string TextOf(Point point) {
  return std::to_string(point.x) + "," + std::to_string(point.y);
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
  const std::string text =
      spec.TextOption(name, value ? TextOf(*value).c_str() : "");
  if (text.empty()) return std::nullopt;
  const Point first = allowed.corner;
  const Point last = first + Point{allowed.width - 1, allowed.height - 1};
  Point at{};
  char comma;
  if (std::istringstream(text) >> at.x >> comma >> at.y && at.x >= first.x &&
      at.y >= first.y && at.x <= last.x && at.y <= last.y) {
    return at;
  }
  throw std::invalid_argument(std::string(name) + " must be from (" +
                              TextOf(first) + ") to (" + TextOf(last) +
                              "), got (" + text + ")");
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
