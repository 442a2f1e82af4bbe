#include "envpool2/envs/minigrid/builder.h"

namespace ep2::minigrid {
namespace {

constexpr char kNoLevel[] =
    "no level can be generated with these options: the grid is too small for "
    "what it must hold";

}  // namespace

DeadEnd::DeadEnd() : std::invalid_argument(kNoLevel) {}

bool Feasibility::Holds() const {
  if (answer_ == kUnknown) answer_ = Search() ? kYes : kNo;
  return answer_ == kYes;
}

bool Feasibility::Search() const {
  constexpr int kMostAttempts = 1000;
  World world(extent_);
  world.generator.Seed({});
  Builder level(world, 2 * Builder::kMaxDraws);
  for (int i = 0; i < kMostAttempts && !level.is_exhausted(); ++i) {
    try {
      generate_(level);
      return true;
    } catch (const std::invalid_argument&) {
      // It may have been bad luck.
    }
  }
  return false;
}

void Builder::Overdraw() {
  const Feasibility* const feasibility = std::exchange(feasibility_, nullptr);
  // Not a DeadEnd, after which a caller may try again.
  if (!feasibility || !feasibility->Holds()) {
    throw std::invalid_argument(kNoLevel);
  }
  draws_left_ += kMaxDraws - kFewDraws;
}

void Builder::SetMission(std::initializer_list<std::string_view> words) {
  std::vector<char>& mission = world.mission;
  std::fill(mission.begin(), mission.end(), 0);
  size_t length = 0;
  for (std::string_view word : words) {
    if (length > 0) mission.at(length++) = ' ';
    length += word.copy(mission.data() + length, mission.size() - length);
  }
}

}  // namespace ep2::minigrid
