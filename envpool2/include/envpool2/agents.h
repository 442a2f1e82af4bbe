// Tasks with several agents.
//
// A Config calls DeclareAgents in place of Spec::Observation and Spec::Action,
// and the task is registered with the attribute {"multi_agent", true}.
// An env's arrays then have an axis of agents in front. So have advance's
// rewards and endings: those of agent `a` are at `row * num_agents + a`.
//
// An agent ends with its first EP2_TERMINATED or EP2_TRUNCATED, after which its
// rewards and endings are ignored. The episode ends when all agents have. The
// action of an agent that has ended, or is not to act, is valid and means
// nothing.
//
// Each info field has the axis of agents too, but for "state". These keys have
// a meaning, and a task declares only those that it needs:
//   "to_act"       bool (agents,): whose action the next step reads. Without
//                  it, all agents act at once.
//   "action_mask"  bool (agents, actions): the legal ones of a Discrete action.
//                  Without it, or where it is all false, all are legal.
//   "state"        any array: the whole env, with the option state_info.
#ifndef ENVPOOL2_AGENTS_H_
#define ENVPOOL2_AGENTS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/contain.h"
#include "envpool2/objects.h"
#include "envpool2/row.h"
#include "envpool2/spec.h"

namespace ep2 {

// Beside EP2_TERMINATED in an agent's ending: the agent is not also truncated
// if the episode reaches its time limit in the same step.
inline constexpr uint8_t kOutranksTimeLimit = 8;

// One space, or the parts of a Dict or Tuple, each after its path.
struct AgentSpace {
  using Part = std::pair<std::string, Space>;

  AgentSpace(Space space) : parts{{"", std::move(space)}} {}
  AgentSpace(std::initializer_list<Part> given) : parts(given) {}

  std::vector<Part> parts;
};

// Agents may differ in the bounds of their spaces, and in the lengths of axes.
struct AgentSpec {
  std::string name;
  AgentSpace observation, action;
};

namespace internal {

// The array that holds this part for all agents. Nothing reads its bounds.
inline Space Padded(const std::vector<AgentSpec>& agents,
                    AgentSpace AgentSpec::* role, size_t part) {
  Space all = (agents[0].*role).parts[part].second;
  for (const AgentSpec& agent : agents) {
    const auto& parts = (agent.*role).parts;
    if (part >= parts.size() ||
        parts[part].second.shape.size() != all.shape.size()) {
      throw std::invalid_argument("the spaces of " + agent.name + " and " +
                                  agents[0].name +
                                  " differ in their parts or numbers of axes");
    }
    for (size_t axis = 0; axis < all.shape.size(); ++axis) {
      all.shape[axis] =
          std::max(all.shape[axis], parts[part].second.shape[axis]);
    }
  }
  all.shape.insert(all.shape.begin(), static_cast<int64_t>(agents.size()));
  all.low = all.high = {0};
  return all;
}

}  // namespace internal

// Declares the agents, and the observation and action that hold all of theirs.
inline void DeclareAgents(Spec& spec, const std::vector<AgentSpec>& agents) {
  if (agents.empty()) throw std::invalid_argument("there must be an agent");
  for (const AgentSpec& agent : agents) {
    spec.Agent(agent.name.c_str(), agent.observation.parts, agent.action.parts);
  }
  const auto& observed = agents[0].observation.parts;
  for (size_t i = 0; i < observed.size(); ++i) {
    spec.Observation(internal::Padded(agents, &AgentSpec::observation, i),
                     observed[i].first.c_str());
  }
  const auto& acted = agents[0].action.parts;
  for (size_t i = 0; i < acted.size(); ++i) {
    spec.Action(internal::Padded(agents, &AgentSpec::action, i),
                acted[i].first.c_str());
  }
}

// Declares the option state_info and, if it is set, the info field "state".
// Returns whether it is.
inline bool DeclareStateInfo(Spec& spec, ep2_dtype dtype,
                             std::vector<int64_t> shape) {
  const bool wanted = spec.BoolOption("state_info", false);
  spec.NotInState("state_info");
  if (wanted) spec.Info("state", dtype, std::move(shape));
  return wanted;
}

// Where one env's step goes: an entry for each agent, which starts as zero.
struct AgentOutcomes {
  double* reward;
  uint8_t* ending;     // EP2_TERMINATED, EP2_TRUNCATED or both
  double* raw_reward;  // read only after Spec::ShapesReward()
};

// Objects, for an `Env` that steps with
//   void Advance(const Row& action, const AgentOutcomes& outcomes)
template <typename Env>
class AgentObjects : public Objects<Env> {
 public:
  AgentObjects(const typename Env::Config& config, const ep2_spec& spec,
               int32_t num_envs)
      : Objects<Env>(config, spec, num_envs),
        num_agents_(spec.action.items[0].shape[0]),
        action_format_{spec.action} {}

  template <typename Envs>
  static void CheckDeclared(Spec& spec) {
    if (!spec.extension().agents) {
      throw std::logic_error("a task on AgentObjects must call DeclareAgents");
    }
  }

  void Advance(const ep2_tile& tile, const ep2_advance_args& args) {
    const size_t entries = tile.count * num_agents_;
    std::fill_n(args.reward, entries, 0);
    std::fill_n(args.ending, entries, 0);
    std::fill_n(args.raw_reward, entries, 0);
    for (int row = 0; row < tile.count; ++row) {
      if (!args.live[row]) continue;
      const size_t at = row * num_agents_;
      Contain(tile, row, [&] {
        this->At(tile, row).Advance(
            Row(args.action, action_format_, row),
            AgentOutcomes{args.reward + at, args.ending + at,
                          args.raw_reward + at});
      });
    }
  }

 private:
  const size_t num_agents_;
  const RowFormat action_format_;
};

}  // namespace ep2

#endif  // ENVPOOL2_AGENTS_H_
