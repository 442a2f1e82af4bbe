// A walk over ice from a start (S) to the goal (G), past holes (H).
#include <algorithm>
#include <stdexcept>
#include <string>

#include "envpool2/envs/toy_text/table.h"
#include "envpool2/family.h"

namespace ep2::toy_text {
namespace {

constexpr size_t kMaxCells = 512 * 512;

struct Lake {
  // `desc` has a newline after each row.
  explicit Lake(const std::string& desc) {
    for (size_t from = 0; from < desc.size(); ++height) {
      const size_t end = std::min(desc.find('\n', from), desc.size());
      const int length = static_cast<int>(end - from);
      if (height == 0) width = length;
      if (length != width) {
        throw std::invalid_argument(
            "desc is ragged: row " + std::to_string(height) + " has " +
            std::to_string(length) + " cells, and row 0 has " +
            std::to_string(width));
      }
      cells.append(desc, from, length);
      from = end + 1;
    }
    if (cells.size() > kMaxCells) {
      throw std::invalid_argument("desc has " + std::to_string(cells.size()) +
                                  " cells, and the limit is " +
                                  std::to_string(kMaxCells));
    }
    if (cells.find('S') == std::string::npos) {
      throw std::invalid_argument("desc has no start: it needs a cell 'S'");
    }
  }

  // Directions are left, down, right, up.
  int Neighbour(int cell, int direction) const {
    const int x = cell % width + (direction == 2) - (direction == 0);
    const int y = cell / width + (direction == 1) - (direction == 3);
    return std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1);
  }

  std::string cells;
  int width = 0, height = 0;
};

const char* NamedMap(const std::string& name) {
  if (name == "4x4") return "SFFF\nFHFH\nFFFH\nHFFG\n";
  if (name == "8x8") {
    return "SFFFFFFF\nFFFFFFFF\nFFFHFFFF\nFFFFFHFF\n"
           "FFFHFFFF\nFHHFFFHF\nFHFFHFHF\nFFFHFFFG\n";
  }
  throw std::invalid_argument("map_name must be '4x4' or '8x8', got '" + name +
                              "'");
}

class FrozenLake : public Table {
 public:
  FrozenLake(Spec& spec, const char* default_map) {
    const std::string desc = spec.TextOption("desc", "");
    const std::string name = spec.TextOption("map_name", default_map);
    const Lake lake(desc.empty() ? NamedMap(name) : desc);
    const bool slippery = spec.BoolOption("is_slippery", true);
    const double success = ProbabilityOption(spec, "success_rate", 1.0 / 3.0);
    const double goal_reward = spec.RealOption("reward_schedule[0]", 1);
    const double hole_reward = spec.RealOption("reward_schedule[1]", 0);
    const double ice_reward = spec.RealOption("reward_schedule[2]", 0);

    const int num_cells = lake.width * lake.height;
    const double slip = (1 - success) / 2;
    Declare(spec, num_cells, 4, {slip, success, slip});
    std::vector<uint32_t> starts;
    for (int cell = 0; cell < num_cells; ++cell) {
      const char letter = lake.cells[cell];
      if (letter == 'S') starts.push_back(cell);
      const bool is_end = letter == 'G' || letter == 'H';
      SetGridMoves(cell, slippery && !is_end, [&](int direction) -> Move {
        if (is_end) return {cell, 0, true};
        const int next = lake.Neighbour(cell, direction);
        if (lake.cells[next] == 'G') return {next, goal_reward, true};
        if (lake.cells[next] == 'H') return {next, hole_reward, true};
        return {next, ice_reward, false};
      });
    }
    SetStarts(starts);
  }
};

const Register<Games<FrozenLake>> small({"FrozenLake-v1", 100, 0.70,
                                         kFramesPerSecond},
                                        "4x4");
const Register<Games<FrozenLake>> large({"FrozenLake8x8-v1", 200, 0.85,
                                         kFramesPerSecond},
                                        "8x8");

}  // namespace
}  // namespace ep2::toy_text
