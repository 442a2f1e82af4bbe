// What sets one BabyAI task apart: its rooms, its options and its generator.
#ifndef ENVPOOL2_ENVS_MINIGRID_BABYAI_RULES_H_
#define ENVPOOL2_ENVS_MINIGRID_BABYAI_RULES_H_

#include <algorithm>
#include <functional>
#include <optional>
#include <string>

#include "envpool2/envs/minigrid/babyai/instruction.h"
#include "envpool2/envs/minigrid/babyai/level.h"
#include "envpool2/envs/minigrid/options.h"
#include "envpool2/spec.h"

namespace ep2::minigrid::babyai {

struct Layout {
  int room_size = 8;  // with its walls
  int rows = 3, columns = 3;

  int width() const { return columns * (room_size - 1) + 1; }
  int height() const { return rows * (room_size - 1) + 1; }
};

// None rejects the level, so that another is drawn.
using Result = std::optional<Instruction>;
inline constexpr std::nullopt_t kRejected = std::nullopt;

struct Rules {
  Layout layout;
  std::function<Result(Level&)> generate;
  // The step limit is so many times a room's area. With 0 it is the area of all
  // rooms, for each errand of the mission.
  int steps_per_cell = 0;
  bool starts_carrying = false;
};

using RulesMaker = std::function<Rules(Spec&)>;

// Each registers "BabyAI-<name>". Each file of tasks calls them from the
// initialiser of a constant.
void Add(const std::string& name, RulesMaker make);

template <typename Defaults>
void Add(const std::string& name, Rules (*make)(Spec&, Defaults),
         std::decay_t<Defaults> defaults) {
  Add(name, [=](Spec& spec) { return make(spec, defaults); });
}

// The option room_size.
inline Layout SizeOptions(Spec& spec, Layout layout) {
  const int most = (kMaxSide - 1) / std::max(layout.rows, layout.columns) + 1;
  layout.room_size = spec.IntOption("room_size", layout.room_size, 3, most);
  return layout;
}

struct Least {
  int rows = 1, columns = 1;
};

// The options num_rows and num_cols.
inline Layout MazeOptions(Spec& spec, Layout layout, Least least = {}) {
  const int most = std::min(32, (kMaxSide - 1) / (layout.room_size - 1));
  layout.rows = spec.IntOption("num_rows", layout.rows, least.rows, most);
  layout.columns =
      spec.IntOption("num_cols", layout.columns, least.columns, most);
  return layout;
}

// All three.
inline Layout LayoutOptions(Spec& spec, Layout layout, Least least = {}) {
  return MazeOptions(spec, SizeOptions(spec, layout), least);
}

inline Layout OneRoom(Spec& spec, int room_size) {
  return SizeOptions(spec, {.room_size = room_size, .rows = 1, .columns = 1});
}

inline int DistractorsOption(Spec& spec, int usual, int least = 0) {
  return spec.IntOption("num_dists", usual, least, kMaxSide * kMaxSide);
}

// The defaults of a task that scatters so many objects in rooms of that size.
struct RoomAndCount {
  int room_size, count;
};

}  // namespace ep2::minigrid::babyai

#endif  // ENVPOOL2_ENVS_MINIGRID_BABYAI_RULES_H_
