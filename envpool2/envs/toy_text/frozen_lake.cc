// A walk over ice from a start (S) to the goal (G), past holes (H).
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "envpool2/envs/toy_text/table.h"
#include "envpool2/family.h"

namespace ep2::toy_text {
namespace {

constexpr size_t kMaxCells = 512 * 512;

using Rows = std::vector<std::string>;

struct Lake {
  explicit Lake(const Rows& rows) : width(rows[0].size()) {
    for (const std::string& row : rows) {
      if (row.size() != rows[0].size()) {
        throw std::invalid_argument(
            "desc is ragged: row " + std::to_string(height) + " has " +
            std::to_string(row.size()) + " cells, and row 0 has " +
            std::to_string(width));
      }
      cells += row;
      ++height;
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
  int width, height = 0;
};

Rows NamedMap(const std::string& name) {
  if (name == "4x4") return {"SFFF", "FHFH", "FFFH", "HFFG"};
  if (name == "8x8") {
    return {"SFFFFFFF", "FFFFFFFF", "FFFHFFFF", "FFFFFHFF",
            "FFFHFFFF", "FHHFFFHF", "FHFFHFHF", "FFFHFFFG"};
  }
  throw std::invalid_argument("map_name must be '4x4' or '8x8', got '" + name +
                              "'");
}

// A row is a string, bytes, or a list of those.
std::string LettersOf(const OptionValue& cells) {
  if (cells.is_text()) return cells.AsText();
  if (cells.is_bytes()) return cells.AsBytes();
  if (!cells.is_list()) {
    throw WrongType("desc must hold letters, got " + cells.Show());
  }
  std::string letters;
  for (const OptionValue& cell : cells.AsList()) letters += LettersOf(cell);
  return letters;
}

// None, or a string for each row.
OptionValue ParseDesc(const OptionValue& desc) {
  if (desc.is_none()) return desc;
  desc.Expect(desc.is_list(), "a list of rows, such as ['SF', 'HG']");
  Rows rows;
  for (const OptionValue& row : desc.AsList()) {
    const std::string letters = LettersOf(row);
    if (std::any_of(letters.begin(), letters.end(), [](uint8_t letter) {
          return letter < ' ' || letter > '~';
        })) {
      throw std::invalid_argument("row " + std::to_string(rows.size()) +
                                  " of desc must hold printable ASCII letters");
    }
    rows.push_back(letters);
  }
  if (rows.empty()) throw std::invalid_argument("desc has no rows");
  return rows;
}

// The options desc and map_name. With a desc, the name is not looked at.
Rows MapOptions(Spec& spec, const char* default_name) {
  const OptionValue desc = spec.Option("desc", {}, ParseDesc);
  const std::string name = spec.Option(
      "map_name", default_name, [&](const OptionValue& given) -> std::string {
        return given.is_none() && !desc.is_none() ? default_name
                                                  : given.AsText();
      });
  if (desc.is_none()) return NamedMap(name);
  Rows rows;
  for (const OptionValue& row : desc.AsList()) rows.push_back(row.AsText());
  return rows;
}

std::vector<double> ParseRewards(const OptionValue& schedule) {
  constexpr char kKind[] = "three numbers (goal, hole, ice)";
  schedule.Expect(schedule.is_list() && schedule.AsList().size() == 3, kKind);
  std::vector<double> rewards;
  for (const OptionValue& reward : schedule.AsList()) {
    schedule.Expect(reward.is_number(), kKind);
    if (!std::isfinite(reward.AsReal())) {
      throw std::invalid_argument("reward_schedule[" +
                                  std::to_string(rewards.size()) +
                                  "] must be finite, got " + reward.Show());
    }
    rewards.push_back(reward.AsReal());
  }
  return rewards;
}

class FrozenLake : public Table {
 public:
  FrozenLake(Spec& spec, const char* default_map) {
    const Lake lake(MapOptions(spec, default_map));
    const bool slippery = spec.BoolOption("is_slippery", true);
    const double success = ProbabilityOption(spec, "success_rate", 1.0 / 3.0);
    const std::vector<double> rewards = spec.Option(
        "reward_schedule", std::vector<double>{1, 0, 0}, ParseRewards);
    const double goal_reward = rewards[0], hole_reward = rewards[1],
                 ice_reward = rewards[2];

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

const Register<Games<FrozenLake>> small({.id = "FrozenLake-v1",
                                         .max_episode_steps = 100,
                                         .reward_threshold = 0.70,
                                         .render_fps = kFramesPerSecond},
                                        "4x4");
const Register<Games<FrozenLake>> large({.id = "FrozenLake8x8-v1",
                                         .max_episode_steps = 200,
                                         .reward_threshold = 0.85,
                                         .render_fps = kFramesPerSecond},
                                        "8x8");

}  // namespace
}  // namespace ep2::toy_text
