#include "envpool2/core/compose/mix_plan.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "envpool2/core/compose/composite.h"
#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2::compose {
namespace {

constexpr char kTaskIndex[] = "task_index";

bool SameName(const char* one, const char* other) {
  return std::strcmp(one, other) == 0;
}

bool SameShape(const ep2_field& one, const ep2_field& other) {
  return std::equal(one.shape, one.shape + one.rank, other.shape,
                    other.shape + other.rank);
}

bool SameArray(const ep2_field& one, const ep2_field& other) {
  return SameName(one.path, other.path) && one.dtype == other.dtype &&
         SameShape(one, other);
}

bool SameField(const ep2_field& one, const ep2_field& other) {
  if (!SameArray(one, other)) return false;
  for (size_t i = 0; i < RowItems(one); ++i) {
    const size_t here = i % one.num_bounds, there = i % other.num_bounds;
    if (one.low[here] != other.low[there]) return false;
    if (one.high[here] != other.high[there]) return false;
  }
  return true;
}

// If `find` gives a place in every task, adds the span to that list of each.
template <typename Find>
bool Share(std::vector<MixedTask>& tasks,
           std::vector<SharedSpan> MixedTask::* list, size_t in_pool,
           size_t size, Find find) {
  std::vector<size_t> places;
  for (const MixedTask& each : tasks) {
    const std::optional<size_t> place = find(*each.task);
    if (!place) return false;
    places.push_back(*place);
  }
  for (size_t i = 0; i < tasks.size(); ++i) {
    (tasks[i].*list).push_back({in_pool, places[i], size});
  }
  return true;
}

}  // namespace

StateTrailer StateTrailer::Before(const uint8_t* end) {
  StateTrailer trailer;
  std::memcpy(&trailer, end - sizeof(trailer), sizeof(trailer));
  return trailer;
}

MixPlan::MixPlan(std::vector<ListedTask> listed, int32_t num_envs)
    : num_envs(num_envs) {
  const auto count = static_cast<int64_t>(listed.size());
  if (count == 0 || count > num_envs) {
    Throw(Fault::kValue, "cannot spread ", count, " tasks over ", num_envs,
          " envs");
  }
  const auto first_env = [&](int64_t index) {
    return static_cast<int32_t>((index * num_envs + count - 1) / count);
  };
  for (int64_t i = 0; i < count; ++i) {
    tasks.push_back({.task = std::move(listed[i].task),
                     .max_episode_steps = listed[i].max_episode_steps,
                     .first_env = first_env(i),
                     .end_env = first_env(i + 1)});
  }
  const ep2_spec& first = tasks[0].task->spec();
  actions.assign(begin(first.action), end(first.action));
  columns.assign(begin(first.observation), end(first.observation));
  num_observed = first.observation.count;
  for (size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].action_fields = Matched(i, &ep2_spec::action, "actions");
    tasks[i].columns = Matched(i, &ep2_spec::observation, "observations");
    const ep2_spec_extension& extension = tasks[i].task->extension();
    frame_height = std::max(frame_height, extension.frame_height);
    frame_width = std::max(frame_width, extension.frame_width);
  }
  PlanInfo();
  PlanParams();
  PlanResetOptions();
  PlanState();
}

std::string MixPlan::Name(size_t index) const {
  return Join(tasks[index].task->entry().id, " (task ", index, ")");
}

// Python has compared the spaces. Equal ones may still differ in their arrays,
// as a discrete field may have any integer dtype.
std::vector<int> MixPlan::Matched(size_t index, ep2_fields ep2_spec::* group,
                                  const char* kind) const {
  const ep2_fields shared = tasks[0].task->spec().*group;
  const ep2_fields own = tasks[index].task->spec().*group;
  std::vector<int> places;
  for (const ep2_field& field : own) {
    const ep2_field* found = std::find_if(
        begin(shared), end(shared),
        [&](const ep2_field& each) { return SameArray(each, field); });
    if (found == end(shared) || own.count != shared.count) {
      Throw(Fault::kValue, Name(0), " and ", Name(index), " store their ", kind,
            " in different arrays: give them separate pools");
    }
    places.push_back(static_cast<int>(found - begin(shared)));
  }
  return places;
}

int MixPlan::ColumnOf(const std::string& key) const {
  for (size_t i = num_observed; i < columns.size(); ++i) {
    if (key == columns[i].path) return static_cast<int>(i);
  }
  return -1;
}

int MixPlan::AddScalar(const std::string& key, ep2_dtype dtype) {
  ep2_field& field = columns.emplace_back(Unbounded({}));
  field.path = added_keys_.emplace_back(key).c_str();
  field.dtype = dtype;
  return static_cast<int>(columns.size()) - 1;
}

void MixPlan::AddInfo(size_t index, const ep2_field& field) {
  if (SameName(field.path, kTaskIndex)) {
    Throw(Fault::kValue, Name(index), " has its own info '", kTaskIndex,
          "', a key that a pool of several tasks needs");
  }
  int column = ColumnOf(field.path);
  if (column < 0) {
    column = static_cast<int>(columns.size());
    columns.push_back(field);
    first_with_column_.resize(columns.size(), index);
  }
  ep2_field& shared = columns[column];
  if (!SameShape(shared, field)) {
    Throw(Fault::kValue, Name(first_with_column_[column]), " and ", Name(index),
          " have the info '", field.path,
          "' in different shapes: give them separate pools");
  }
  if (shared.dtype != field.dtype) shared.dtype = EP2_FLOAT64;
  shared.step_only |= field.step_only;
  tasks[index].columns.push_back(column);
}

// The info has the keys of all tasks. As in Gymnasium, the field `_key` tells
// which rows have a key that some task lacks.
void MixPlan::PlanInfo() {
  for (size_t i = 0; i < tasks.size(); ++i) {
    for (const ep2_field& field : tasks[i].task->spec().info) AddInfo(i, field);
  }
  const auto has = [](const MixedTask& own, int column) {
    return std::count(own.columns.begin(), own.columns.end(), column) > 0;
  };
  for (int column = num_observed; column < static_cast<int>(columns.size());
       ++column) {
    const std::string key = columns[column].path;
    const int masked = key[0] == '_' ? ColumnOf(key.substr(1)) : -1;
    bool is_lacking = false;
    for (MixedTask& own : tasks) {
      if (has(own, column)) continue;
      is_lacking = true;
      own.constants.push_back({column, masked >= 0 && has(own, masked)});
    }
    if (is_lacking && key[0] != '_' && ColumnOf("_" + key) < 0) {
      AddScalar("_" + key, EP2_BOOL);  // A later turn of this loop fills it.
    }
  }
  // It comes last, where the core keeps it when it zeroes a failed env's info.
  const int column = AddScalar(kTaskIndex, EP2_INT32);
  for (size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].constants.push_back({column, static_cast<int32_t>(i)});
  }
}

// The pool has the parameters whose name, shape and bounds all tasks share.
void MixPlan::PlanParams() {
  size_t width = 0;
  for (const ep2_field& field : tasks[0].task->spec().params) {
    const auto find = [&](const Task& task) -> std::optional<size_t> {
      size_t place = 0;
      for (const ep2_field& own : task.spec().params) {
        if (SameField(own, field)) return place;
        place += RowItems(own);
      }
      return std::nullopt;
    };
    if (!Share(tasks, &MixedTask::params, width, RowItems(field), find))
      continue;
    params.push_back(field);
    width += RowItems(field);
  }
  for (MixedTask& own : tasks) {
    const ep2_spec& spec = own.task->spec();
    for (const ep2_field& field : spec.params)
      own.param_width += RowItems(field);
    own.param_defaults.resize(width);
    for (const auto [in_pool, in_task, size] : own.params) {
      std::copy_n(spec.param_defaults + in_task, size,
                  own.param_defaults.data() + in_pool);
    }
  }
}

// The pool has the reset options whose name and default all tasks share.
void MixPlan::PlanResetOptions() {
  for (const ep2_option& option : tasks[0].task->spec().reset_options) {
    const auto find = [&](const Task& task) -> std::optional<size_t> {
      const ep2_options own = task.spec().reset_options;
      for (int i = 0; i < own.count; ++i) {
        if (SameName(own.items[i].name, option.name) &&
            own.items[i].real == option.real) {
          return i;
        }
      }
      return std::nullopt;
    };
    if (Share(tasks, &MixedTask::reset_options, reset_options.size(), 1,
              find)) {
      reset_options.push_back(option);
    }
  }
}

void MixPlan::PlanState() {
  size_t largest = 0;
  for (const MixedTask& own : tasks) {
    const size_t bytes = own.task->spec().state_bytes;
    if (bytes == 0) return;
    largest = std::max(largest, own.param_width * sizeof(double) + bytes);
  }
  for (ep2_state_field shared : tasks[0].task->state_fields()) {
    const auto find = [&](const Task& task) -> std::optional<size_t> {
      for (const ep2_state_field& own : task.state_fields()) {
        if (own.access == EP2_STATE_HIDDEN) continue;
        if (!SameField(own.field, shared.field)) continue;
        shared.access = std::min(shared.access, own.access);
        return own.offset;
      }
      return std::nullopt;
    };
    const size_t bytes = RowBytes(shared.field);
    if (!Share(tasks, &MixedTask::named_fields, own_state_offset, bytes,
               find)) {
      continue;
    }
    for (MixedTask& own : tasks) {
      if (shared.access != EP2_STATE_WRITABLE) break;
      own.writable_fields.push_back(own.named_fields.back());
    }
    shared.offset = own_state_offset;
    named_fields.push_back(shared);
    own_state_offset += bytes;
  }
  state_bytes = own_state_offset + largest + sizeof(StateTrailer);
  PlanComputedFields();
}

void MixPlan::PlanComputedFields() {
  for (ep2_state_field shared : tasks[0].task->computed_fields()) {
    const auto find = [&](const Task& task) -> std::optional<size_t> {
      const std::vector<ep2_state_field>& own = task.computed_fields();
      for (size_t i = 0; i < own.size(); ++i) {
        if (!SameField(own[i].field, shared.field)) continue;
        shared.access = std::min(shared.access, own[i].access);
        return i;
      }
      return std::nullopt;
    };
    if (Share(tasks, &MixedTask::computed_fields, computed_fields.size(), 1,
              find)) {
      computed_fields.push_back(shared);
    }
  }
}

void MixPlan::OwnParams(const MixedTask& own, const double* shared,
                        void* to) const {
  if (own.param_width == 0) return;
  std::memcpy(to, own.task->spec().param_defaults,
              own.param_width * sizeof(double));
  for (const auto [in_pool, in_task, size] : own.params) {
    std::memcpy(static_cast<uint8_t*>(to) + in_task * sizeof(double),
                shared + in_pool, size * sizeof(double));
  }
}

std::vector<double> MixPlan::OwnResetOptions(const MixedTask& own,
                                             const double* shared) const {
  std::vector<double> values = own.task->reset_defaults();
  for (const SharedSpan& span : own.reset_options) {
    values[span.in_task] = shared[span.in_pool];
  }
  return values;
}

int32_t MixPlan::TaskIndexIn(const uint8_t* snapshot) const {
  return StateTrailer::Before(snapshot + state_bytes).task_index;
}

void MixPlan::CopyOwnSnapshot(const MixedTask& own, const uint8_t* snapshot,
                              uint8_t* to) const {
  const uint8_t* from = snapshot + OwnSnapshotOffset(own);
  std::memcpy(to, from, own.task->spec().state_bytes);
  for (const auto [in_pool, in_task, size] : own.writable_fields) {
    // Fields may overlap, and one that was not set must undo no other.
    if (std::memcmp(snapshot + in_pool, from + in_task, size)) {
      std::memcpy(to + in_task, snapshot + in_pool, size);
    }
  }
}

void MixPlan::CompleteSnapshot(int32_t index, uint8_t* snapshot) const {
  const MixedTask& own = tasks[index];
  const size_t param_bytes = own.param_width * sizeof(double);
  const uint8_t* own_snapshot = snapshot + OwnSnapshotOffset(own);
  for (const auto [in_pool, in_task, size] : own.named_fields) {
    std::memcpy(snapshot + in_pool, own_snapshot + in_task, size);
  }
  const StateTrailer trailer{
      .task_index = index,
      .state_version = own.task->extension().state_version,
      .distance = static_cast<int32_t>(state_bytes - sizeof(StateTrailer) -
                                       own_state_offset),
      .bytes =
          static_cast<int32_t>(param_bytes + own.task->spec().state_bytes)};
  std::memcpy(snapshot + state_bytes - sizeof(trailer), &trailer,
              sizeof(trailer));
}

}  // namespace ep2::compose
