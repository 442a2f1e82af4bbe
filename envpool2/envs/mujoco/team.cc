#include "envpool2/envs/mujoco/team.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <string>

#include "envpool2/agents.h"
#include "envpool2/sim/mujoco/data_arrays.h"

namespace ep2::mujoco {
namespace {

OptionValue InternalOption(Spec& spec, const char* name) {
  OptionValue value = spec.AnyOption(name);
  spec.Internal(name);
  return value;
}

// As in Python, a negative one counts from the end.
int Index(int64_t index, int64_t count, const std::string& what) {
  if (-count <= index && index < count) return index + (index < 0 ? count : 0);
  throw std::invalid_argument("the agents need entry " + std::to_string(index) +
                              " of " + what + ", and the model has " +
                              std::to_string(count));
}

std::vector<int> Ints(const OptionValue& list) {
  std::vector<int> ints;
  for (const OptionValue& item : list.AsList()) ints.push_back(item.AsInt());
  return ints;
}

std::vector<int> UpTo(int count) {
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

void AddOnce(ArrayNames& names, const std::string& name) {
  if (!std::count(names.begin(), names.end(), name)) names.push_back(name);
}

template <typename T, typename Convert>
void Repeat(const double* values, int64_t items, size_t times, T* to,
            Convert convert) {
  for (int64_t i = 0; i < items; ++i) {
    const T value = convert(values[i]);
    for (size_t time = 0; time < times; ++time) to[time * items + i] = value;
  }
}

}  // namespace

Team::Team(Spec& spec, const mjModel& model,
           const OptionValue& usual_agent_conf)
    : num_actuators_(model.nu) {
  // Python has checked these, and turned them into the two tables.
  spec.AnyOption("agent_conf", usual_agent_conf);
  spec.AnyOption("agent_obsk", 1);
  spec.AnyOption("agent_factorization");
  spec.AnyOption("local_categories");
  spec.AnyOption("global_categories");
  const OptionValue readings = InternalOption(spec, "_readings");
  const OptionValue agents = InternalOption(spec, "_agents");

  is_divided_ = !agents.is_none();
  if (!is_divided_) {
    agents_.push_back({UpTo(model.nu), {}});
    return;
  }
  for (const OptionValue& reading : readings.AsList()) {
    readings_.push_back(ParseReading(model, reading));
  }
  std::vector<int> moved;
  for (const OptionValue& agent : agents.AsList()) {
    const Agent& added = agents_.emplace_back(
        Agent{Ints(agent.AsList().at(0)), Ints(agent.AsList().at(1))});
    moved.insert(moved.end(), added.actuators.begin(), added.actuators.end());
  }
  std::sort(moved.begin(), moved.end());
  if (moved != UpTo(model.nu)) {
    throw std::invalid_argument("each of the model's " +
                                std::to_string(model.nu) +
                                " actuators must belong to exactly one agent");
  }
}

// The parts are those of Reading in joint_graphs.py.
Team::Reading Team::ParseReading(const mjModel& model,
                                 const OptionValue& given) {
  const std::vector<OptionValue>& parts = given.AsList();
  const std::string& name = parts.at(0).AsText();
  const physics::DataArray array =
      physics::DataArrayNamed(model, name, "a reading");
  given.Expect(array.is_pointer && array.item == array.kReal,
               "a reading of real numbers");
  if (name == "cfrc_ext") {
    reads_contact_forces_ = true;
  } else if (name != "qpos" && name != "qvel") {
    AddOnce(reads_, name);
  }

  const int64_t columns = array.shape.size() > 1 ? array.shape[1] : 1;
  const auto index_in = [&](const OptionValue& row) -> int {
    const int64_t number = row.is_text()
                               ? physics::IdOf(model, mjOBJ_BODY, row.AsText())
                               : row.AsInt();
    return Index(number, array.shape[0], name) * columns +
           Index(parts.at(2).AsInt(), columns, "a row of " + name);
  };
  Reading reading{array.offset, index_in(parts.at(1))};
  const std::string& function = parts.at(3).AsText();
  if (function == "clip") {
    reading.function = Reading::kClipped;
    reading.bound = parts.at(4).AsReal();
  } else if (function == "minus") {
    reading.function = Reading::kDifference;
    reading.other_index = index_in(parts.at(4));
  }
  return reading;
}

void Team::AddReads(ArrayNames& reads) const {
  for (const std::string& name : reads_) AddOnce(reads, name);
}

void Team::Read(const mjData& data, View& view) const {
  view.Vector("readings");
  for (const Reading& reading : readings_) {
    const double* array;
    std::memcpy(&array, reinterpret_cast<const char*>(&data) + reading.array,
                sizeof(array));
    double value = array[reading.index];
    if (reading.function == Reading::kClipped) {
      value = Range{-reading.bound, reading.bound}(value);
    } else if (reading.function == Reading::kDifference) {
      value -= array[reading.other_index];
    }
    view.Add(value);
  }
}

void Team::DeclareSpaces(Spec& spec, const mjModel& model,
                         const std::vector<physics::ViewField>& fields,
                         size_t read_at) {
  const int64_t num_agents = agents_.size();
  if (!is_divided_) agents_[0].places = UpTo(fields[0].items);
  int64_t start = fields[0].items;
  for (size_t i = 1; i < fields.size(); start += fields[i++].items) {
    if (i != read_at) {
      std::vector<int64_t> shape = fields[i].Shape();
      shape.insert(shape.begin(), num_agents);
      const auto declare = i < read_at ? &Spec::Info : &Spec::StepInfo;
      (spec.*declare)(fields[i].key, fields[i].dtype, shape);
      infos_.push_back({start, fields[i].items, fields[i].dtype});
    } else if (is_divided_) {
      for (Agent& agent : agents_) {
        for (int& place : agent.places) {
          place = place < 0
                      ? Index(~place, fields[0].items, "the observation")
                      : start + Index(place, fields[i].items, "the readings");
        }
      }
    }
  }
  if (DeclareStateInfo(spec, EP2_FLOAT64, fields[0].Shape())) {
    state_items_ = fields[0].items;
  }

  // The reference gives all actions the bounds of the first actuator.
  const double* range = model.actuator_ctrlrange;
  std::vector<AgentSpec> declared;
  for (const Agent& agent : agents_) {
    const int64_t seen = agent.places.size(), moved = agent.actuators.size();
    declared.push_back({"agent_" + std::to_string(declared.size()),
                        Box(EP2_FLOAT64, {seen}),
                        Box(EP2_FLOAT32, {moved}, {range[0]}, {range[1]})});
    most_seen_ = std::max(most_seen_, agent.places.size());
    most_actuators_ = std::max(most_actuators_, agent.actuators.size());
  }
  DeclareAgents(spec, declared);
}

void Team::Write(const double* view, const Row& row) const {
  int field = 0;
  double* seen = row.Field<double>(field++);
  for (const Agent& agent : agents_) {
    for (const int place : agent.places) *seen++ = view[place];
    seen = std::fill_n(seen, most_seen_ - agent.places.size(), 0.0);
  }
  const auto same = [](double value) { return value; };
  for (const Info& info : infos_) {
    const double* values = view + info.start;
    const size_t times = agents_.size();
    if (info.dtype == EP2_FLOAT64) {
      Repeat(values, info.items, times, row.Field<double>(field++), same);
    } else if (info.dtype == EP2_FLOAT32) {
      Repeat(values, info.items, times, row.Field<float>(field++), same);
    } else {
      // Also defined for the numbers of a damaged snapshot.
      Repeat(values, info.items, times, row.Field<int64_t>(field++),
             [](double value) { return std::abs(value) < 0x1p63 ? value : 0; });
    }
  }
  if (state_items_) std::copy_n(view, state_items_, row.Field<double>(field));
}

void Team::Advance(
    const ep2_tile& tile, const ep2_advance_args& args,
    const std::function<void(const ep2_advance_args&)>& step) const {
  const size_t num_agents = agents_.size();
  std::vector<float> controls(tile.count * num_actuators_);
  for (int row = 0; row < tile.count; ++row) {
    if (!args.live[row]) continue;
    const float* action = static_cast<const float*>(args.action[0]) +
                          row * num_agents * most_actuators_;
    float* const all = &controls[row * num_actuators_];
    for (const Agent& agent : agents_) {
      const float* next = action;
      for (const int actuator : agent.actuators) all[actuator] = *next++;
      action += most_actuators_;
    }
  }
  const void* const actions[] = {controls.data()};
  double rewards[EP2_MAX_TILE], raw_rewards[EP2_MAX_TILE];
  uint8_t endings[EP2_MAX_TILE];
  step({args.live, actions, rewards, raw_rewards, endings});
  for (int row = 0; row < tile.count; ++row) {
    for (size_t at = row * num_agents; at < (row + 1) * num_agents; ++at) {
      args.reward[at] = args.raw_reward[at] = rewards[row];
      args.ending[at] = endings[row];
    }
  }
}

}  // namespace ep2::mujoco
