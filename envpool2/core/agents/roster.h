// What is constant about a task's agents: where each lies in the dense arrays,
// and the info that the core adds for them.
#ifndef ENVPOOL2_CORE_AGENTS_ROSTER_H_
#define ENVPOOL2_CORE_AGENTS_ROSTER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "envpool2/core/task/task.h"

namespace ep2 {

class Roster {
 public:
  // Numbers among the info fields.
  struct InfoFields {
    int to_act, done;
    int action_mask = -1;  // only for an action that is one Discrete
  };

  // `task` has agents, and outlives this.
  explicit Roster(const Task& task);
  Roster(const Roster&) = delete;
  Roster& operator=(const Roster&) = delete;

  size_t size() const { return size_; }
  const char* name(size_t agent) const { return agents_[agent].name; }
  bool shapes_reward() const { return shapes_reward_; }
  // Whether the task writes to_act, and action_mask, itself.
  bool takes_turns() const { return takes_turns_; }
  bool masks_actions() const { return masks_actions_; }
  // The length of one agent's action_mask, and the number of its own actions.
  size_t mask_width() const { return mask_width_; }
  size_t NumActions(size_t agent) const;

  // The task's fields, with each agent's bounds, and zero for the padding's.
  ep2_fields observation() const { return View(observation_); }
  ep2_fields action() const { return View(action_); }
  // The task's own, and then those of InfoFields that it lacks.
  ep2_fields info() const { return View(info_); }
  const InfoFields& info_fields() const { return info_fields_; }

  // Of an element of one env's action field.
  size_t AgentOf(int field, size_t item) const {
    return item / (is_padding_[field].size() / size_);
  }
  bool IsPadding(int field, size_t item) const {
    return is_padding_[field][item];
  }

 private:
  static ep2_fields View(const std::vector<ep2_field>& fields) {
    return {fields.data(), static_cast<int32_t>(fields.size())};
  }
  std::vector<ep2_field> WithBounds(ep2_fields fields,
                                    ep2_fields ep2_agent::* role);
  void FindPadding();
  void CompleteInfo(const char* id);
  int FindInfo(const char* key) const;
  // Adds the field, or throws unless the task's has this shape.
  int FlagsField(const char* id, const char* key, std::vector<size_t> shape);

  const ep2_agent* const agents_;
  const size_t size_;
  const bool shapes_reward_;
  bool takes_turns_ = false, masks_actions_ = false;
  size_t mask_width_ = 0;
  std::deque<std::vector<double>> bounds_;
  std::vector<ep2_field> observation_, action_, info_;
  InfoFields info_fields_{};
  std::vector<std::vector<bool>> is_padding_;
};

}  // namespace ep2

#endif  // ENVPOOL2_CORE_AGENTS_ROSTER_H_
