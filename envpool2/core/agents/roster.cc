#include "envpool2/core/agents/roster.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

// Where element `item` of an agent's own field lies in the field of all agents.
size_t PlaceOf(const ep2_field& all, const ep2_field& own, size_t agent,
               size_t item) {
  size_t place = 0, stride = 1;
  for (int axis = own.rank - 1; axis >= 0; --axis) {
    place += item % own.shape[axis] * stride;
    item /= own.shape[axis];
    stride *= all.shape[axis + 1];
  }
  return agent * stride + place;
}

bool AllEqual(const std::vector<double>& values) {
  return std::adjacent_find(values.begin(), values.end(),
                            std::not_equal_to<>()) == values.end();
}

}  // namespace

Roster::Roster(const Task& task)
    : agents_(task.extension().agents),
      size_(task.extension().num_agents),
      shapes_reward_(task.spec().shapes_reward),
      observation_(
          WithBounds(task.spec().observation, &ep2_agent::observation)),
      action_(WithBounds(task.spec().action, &ep2_agent::action)),
      info_(begin(task.spec().info), end(task.spec().info)) {
  FindPadding();
  CompleteInfo(task.entry().id);
}

size_t Roster::NumActions(size_t agent) const {
  const ep2_field& own = agents_[agent].action.items[0];
  return static_cast<size_t>(own.high[0] - own.low[0]) + 1;
}

std::vector<ep2_field> Roster::WithBounds(ep2_fields fields,
                                          ep2_fields ep2_agent::* role) {
  std::vector<ep2_field> result(begin(fields), end(fields));
  for (int i = 0; i < fields.count; ++i) {
    ep2_field& all = result[i];
    const ep2_field& first = (agents_[0].*role).items[i];
    const auto has_one_range = [&](const ep2_agent& agent) {
      const ep2_field& own = (agent.*role).items[i];
      return RowItems(own) * size_ == RowItems(all) && own.num_bounds == 1 &&
             *own.low == *first.low && *own.high == *first.high;
    };
    // Frames have too many elements to list a bound for each without need.
    if (std::all_of(agents_, agents_ + size_, has_one_range)) {
      all.low = first.low;
      all.high = first.high;
      all.num_bounds = 1;
      continue;
    }
    std::vector<double>& low = bounds_.emplace_back(RowItems(all));
    std::vector<double>& high = bounds_.emplace_back(RowItems(all));
    for (size_t agent = 0; agent < size_; ++agent) {
      const ep2_field& own = (agents_[agent].*role).items[i];
      for (size_t item = 0; item < RowItems(own); ++item) {
        const size_t place = PlaceOf(all, own, agent, item);
        low[place] = own.low[own.num_bounds == 1 ? 0 : item];
        high[place] = own.high[own.num_bounds == 1 ? 0 : item];
      }
    }
    all.low = low.data();
    all.high = high.data();
    all.num_bounds =
        !low.empty() && AllEqual(low) && AllEqual(high) ? 1 : low.size();
  }
  return result;
}

void Roster::FindPadding() {
  for (size_t i = 0; i < action_.size(); ++i) {
    auto& is_padding = is_padding_.emplace_back(RowItems(action_[i]), true);
    for (size_t agent = 0; agent < size_; ++agent) {
      const ep2_field& own = agents_[agent].action.items[i];
      for (size_t item = 0; item < RowItems(own); ++item) {
        is_padding[PlaceOf(action_[i], own, agent, item)] = false;
      }
    }
  }
}

void Roster::CompleteInfo(const char* id) {
  const ep2_field& action = action_[0];
  const bool is_one_discrete =
      !*action.path && action.discrete && action.rank == 1;
  takes_turns_ = FindInfo("to_act") >= 0;
  masks_actions_ = FindInfo("action_mask") >= 0;
  if (FindInfo("done") >= 0) {
    Throw(Fault::kValue, id,
          " has its own info 'done', a key that the pool needs to report the "
          "end of an episode");
  }
  if (masks_actions_ && !is_one_discrete) {
    Throw(Fault::kValue, id,
          " has the info 'action_mask', which needs one Discrete action");
  }
  info_fields_.to_act = FlagsField(id, "to_act", {size_});
  if (is_one_discrete) {
    for (size_t agent = 0; agent < size_; ++agent) {
      mask_width_ = std::max(mask_width_, NumActions(agent));
    }
    info_fields_.action_mask =
        FlagsField(id, "action_mask", {size_, mask_width_});
  }
  info_fields_.done = FlagsField(id, "done", {});
}

int Roster::FindInfo(const char* key) const {
  for (size_t i = 0; i < info_.size(); ++i) {
    if (std::strcmp(info_[i].path, key) == 0) return static_cast<int>(i);
  }
  return -1;
}

int Roster::FlagsField(const char* id, const char* key,
                       std::vector<size_t> shape) {
  ep2_field wanted{};
  wanted.path = key;
  wanted.dtype = EP2_BOOL;
  for (const size_t extent : shape) wanted.shape[wanted.rank++] = extent;
  const int index = FindInfo(key);
  if (index < 0) {
    info_.push_back(wanted);
    return static_cast<int>(info_.size()) - 1;
  }
  const ep2_field& own = info_[index];
  if (own.dtype != EP2_BOOL || own.step_only ||
      !std::equal(own.shape, own.shape + own.rank, wanted.shape,
                  wanted.shape + wanted.rank)) {
    Throw(Fault::kValue, id, ": the info field '", key,
          "' must be given after resets too, and hold a bool for each ",
          wanted.rank == 1 ? Join("of the ", size_, " agents")
                           : Join("of the ", size_, " agents and ", mask_width_,
                                  " actions"));
  }
  return index;
}

}  // namespace ep2
