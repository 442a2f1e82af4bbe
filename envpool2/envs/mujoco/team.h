// MaMuJoCo: agents that share one robot's actuators, reward and ending.
//
// Python works out what each agent moves and sees, in mamujoco.py.
#ifndef ENVPOOL2_ENVS_MUJOCO_TEAM_H_
#define ENVPOOL2_ENVS_MUJOCO_TEAM_H_

#include <mujoco/mujoco.h>

#include <cstddef>
#include <functional>
#include <vector>

#include "envpool2/envs/mujoco/rules.h"

namespace ep2::mujoco {

class Team {
 public:
  // Declares the options.
  Team(Spec& spec, const mjModel& model, const OptionValue& usual_agent_conf);

  // Adds the arrays of mjData that the agents see, besides the state.
  void AddReads(ArrayNames& reads) const;
  bool ReadsContactForces() const { return reads_contact_forces_; }

  // The type that the reference gathers the agents' actions in.
  ep2_dtype action_dtype() const {
    return is_divided_ ? EP2_FLOAT64 : EP2_FLOAT32;
  }

  // Adds a field with all numbers that any agent sees.
  void Read(const mjData& data, View& view) const;

  // The fields are the task's observation and its info, of which those after
  // Read's, at `read_at`, come from a step.
  void DeclareSpaces(Spec& spec, const mjModel& model,
                     const std::vector<physics::ViewField>& fields,
                     size_t read_at);
  void Write(const double* view, const Row& row) const;

  // Has `step` advance the tile as a task with one agent.
  void Advance(const ep2_tile& tile, const ep2_advance_args& args,
               const std::function<void(const ep2_advance_args&)>& step) const;

 private:
  // A number of an array of mjData, or a function of it.
  struct Reading {
    enum Function { kItself, kClipped, kDifference };

    size_t array;  // the offset of its pointer
    int index;
    Function function = kItself;
    double bound = 0;
    int other_index = 0;
  };

  struct Agent {
    std::vector<int> actuators;
    // Where its observation lies in the view. Until DeclareSpaces, a place is
    // that of a reading, or ~i for entry i of the task's own observation.
    std::vector<int> places;
  };

  struct Info {
    int64_t start, items;
    ep2_dtype dtype;
  };

  Reading ParseReading(const mjModel& model, const OptionValue& given);

  bool is_divided_;  // If not, one agent sees the task's own observation.
  std::vector<Reading> readings_;
  std::vector<Agent> agents_;
  ArrayNames reads_;
  bool reads_contact_forces_ = false;

  size_t num_actuators_, most_actuators_ = 0, most_seen_ = 0;
  std::vector<Info> infos_;
  size_t state_items_ = 0;  // 0 unless the info has the state
};

}  // namespace ep2::mujoco

#endif  // ENVPOOL2_ENVS_MUJOCO_TEAM_H_
