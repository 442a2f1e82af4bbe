// The kinds of option that several tasks have.
#ifndef ENVPOOL2_ENVS_MINIGRID_OPTIONS_H_
#define ENVPOOL2_ENVS_MINIGRID_OPTIONS_H_

#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "envpool2/envs/minigrid/builder.h"
#include "envpool2/spec.h"

namespace ep2::minigrid {

using Names = std::vector<std::string_view>;

// None asks for `usual`, which is none where each level has its own limit.
std::optional<int> MaxStepsOption(Spec& spec, std::optional<int> usual);

inline int SizeOption(Spec& spec, const char* name, int value, int least) {
  return static_cast<int>(spec.IntOption(name, value, least, kMaxSide));
}
int OddSizeOption(Spec& spec, const char* name, int value, int least,
                  int most = kMaxSide);

// A pair (x, y) in `allowed`, or None.
std::optional<Point> PointOption(Spec& spec, const char* name,
                                 std::optional<Point> value, Area allowed);

// One of `choices`, by its name.
Type TypeOption(Spec& spec, const char* name, Type value,
                std::initializer_list<Type> choices);

// Each gives indices into `names`: one; one or none; and one or more.
int NameOption(Spec& spec, const char* name, int value, const Names& names);
std::optional<int> NameOrNoneOption(Spec& spec, const char* name,
                                    std::optional<int> value,
                                    const Names& names);
std::vector<int> NamesOption(Spec& spec, const char* name,
                             const std::vector<int>& values,
                             const Names& names);

}  // namespace ep2::minigrid

#endif  // ENVPOOL2_ENVS_MINIGRID_OPTIONS_H_
