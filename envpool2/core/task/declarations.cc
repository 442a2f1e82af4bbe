#include "envpool2/core/task/declarations.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <set>
#include <string>

#include "envpool2/core/error.h"
#include "envpool2/core/real_numbers.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

// Of one env's field, snapshot or frame. It keeps every product of a size and
// a number of envs within 64 bits.
constexpr int64_t kMostBytes = INT32_MAX;
constexpr int kDeepestOption = 64;
constexpr int kMostAgents = 1024;

template <typename... Parts>
void Require(bool holds, const char* id, const Parts&... fault) {
  if (!holds) Throw(Fault::kValue, id, " ", fault...);
}

template <typename T>
T CopyOfSize(const char* id, const void* given, size_t size) {
  // No release will come near this, so a larger size was never set.
  constexpr size_t kLargest = 4096;
  Require(size >= sizeof(size_t) && size <= kLargest, id,
          "has an extension whose struct_size or item_size is not its sizeof");
  const auto* bytes = static_cast<const uint8_t*>(given);
  const size_t known = std::min(size, sizeof(T));
  Require(std::all_of(bytes + known, bytes + size,
                      [](uint8_t byte) { return byte == 0; }),
          id, "uses a feature of a later release: upgrade envpool2");
  T copy{};
  std::memcpy(&copy, given, known);
  return copy;
}

template <typename List>
void RequireList(const char* id, const char* kind, const List& list) {
  Require(list.count >= 0 && (list.count == 0 || list.items), id,
          "has a null or negative list of ", kind, "s");
}

// An enum that C code has filled may hold what C++ does not allow in it.
template <typename Enum>
uint32_t NumberIn(const Enum& value) {
  static_assert(sizeof(Enum) == sizeof(uint32_t));
  uint32_t number;
  std::memcpy(&number, &value, sizeof(number));
  return number;
}

void CheckOptionsAt(const char* id, ep2_options options, int depth) {
  RequireList(id, "option", options);
  Require(depth < kDeepestOption, id,
          "has an option that is nested too deeply");
  for (const ep2_option& option : options) {
    Require(option.name, id, "has an option without a name");
    const auto require = [&](bool holds) {
      Require(holds, id, "has an invalid value for the option '", option.name,
              "'");
    };
    require(NumberIn(option.type) <= EP2_OPTION_DICT);
    if (option.type == EP2_OPTION_TEXT) require(option.text);
    if (option.type < EP2_OPTION_BYTES) continue;
    require(option.integer >= 0 && option.integer <= kMostBytes &&
            (option.text || option.integer == 0));
    if (option.type == EP2_OPTION_BYTES) continue;
    CheckOptionsAt(id, ep2_option_items(&option), depth + 1);
  }
}

// One field, and the words that name it in an error.
class FieldCheck {
 public:
  FieldCheck(const char* id, const char* kind, const ep2_field& field)
      : id_(id), kind_(kind), field_(field) {
    ep2::Require(field.path, id, "has a null path among its ", kind, "s");
  }

  template <typename... Parts>
  void Require(bool holds, const Parts&... fault) const {
    if (holds) return;
    const std::string name =
        *field_.path ? std::string(" '") + field_.path + "'" : "";
    Throw(Fault::kValue, id_, ": the ", kind_, name, " ", fault...);
  }

  void CheckShape() const {
    Require(NumberIn(field_.dtype) <= EP2_FLOAT16, "has the unknown dtype ",
            NumberIn(field_.dtype));
    Require(field_.rank >= 0 && field_.rank <= EP2_MAX_RANK, "has rank ",
            field_.rank, ", expected 0 to ", +EP2_MAX_RANK);
    int64_t bytes = ItemBytes(field_.dtype);
    for (int axis = 0; axis < field_.rank; ++axis) {
      const int64_t extent = field_.shape[axis];
      Require(extent >= 0, "has an axis of length ", extent);
      Require(extent <= kMostBytes / bytes, "takes 2 GB or more for one env");
      bytes *= std::max<int64_t>(extent, 1);
    }
  }

  void CheckBounds() const {
    const int64_t count = field_.num_bounds;
    Require(count == 1 || count == static_cast<int64_t>(RowItems(field_)),
            "has ", count, " bounds, expected 1 or one for each element");
    Require(count == 0 || (field_.low && field_.high), "has null bounds");
    Require(!(field_.discrete && IsReal(field_.dtype)),
            "is discrete, and holds ", DtypeName(field_.dtype));
    const double largest = ItemBytes(field_.dtype) == 8 ? 0x1p63 : 0x1p32;
    for (int64_t i = 0; i < count; ++i) {
      const double low = field_.low[i], high = field_.high[i];
      Require(low <= high, "has the bounds ", low, " and ", high);
      Require(
          !field_.discrete || (IsWhole(low, largest) && IsWhole(high, largest)),
          "is discrete, and has the bounds ", low, " and ", high);
    }
  }

  void CheckAction() const {
    const bool real =
        field_.dtype == EP2_FLOAT32 || field_.dtype == EP2_FLOAT64;
    Require(field_.discrete ? field_.dtype == EP2_INT32 : real,
            "must be discrete, float32 or float64");
    // A Box may be empty, as for a robot without actuators.
    Require(!field_.discrete || RowItems(field_) > 0, "has no elements");
    for (int64_t i = 0; field_.discrete && i < field_.num_bounds; ++i) {
      Require(field_.low[i] >= INT32_MIN && field_.high[i] <= INT32_MAX,
              "has bounds beyond int32");
    }
  }

 private:
  static bool IsWhole(double bound, double largest) {
    return std::abs(bound) < largest && bound == std::floor(bound);
  }

  const char* id_;
  const char* kind_;
  const ep2_field& field_;
};

// The paths of one group, which must each lead to a place of their own.
class Paths {
 public:
  explicit Paths(bool nested) : nested_(nested) {}

  void Add(const FieldCheck& check, const std::string& path) {
    bool is_free = !branches_.count(path) && leaves_.insert(path).second;
    for (size_t end = 0; nested_ && end < path.size(); ++end) {
      if (end > 0 && path[end] != '/') continue;
      const std::string branch = path.substr(0, end);
      is_free = is_free && !leaves_.count(branch);
      branches_.insert(branch);
    }
    check.Require(is_free,
                  "is declared twice, or its path clashes with another");
  }

 private:
  const bool nested_;
  std::set<std::string> leaves_, branches_;
};

template <typename CheckMore>
void CheckGroup(const char* id, const char* kind, ep2_fields fields,
                bool nested, CheckMore check_more) {
  RequireList(id, kind, fields);
  Paths paths(nested);
  for (const ep2_field& field : fields) {
    const FieldCheck check(id, kind, field);
    check.CheckShape();
    paths.Add(check, field.path);
    check_more(check, field);
  }
}

// `own` are one agent's fields, and `all` the spec's.
void CheckAgentFields(const char* who, const char* kind, ep2_fields own,
                      ep2_fields all, int64_t num_agents) {
  RequireList(who, kind, own);
  Require(own.count == all.count, who, "has ", own.count, " ", kind,
          " fields, and the spec has ", all.count);
  for (int i = 0; i < own.count; ++i) {
    const ep2_field &part = own.items[i], &whole = all.items[i];
    const FieldCheck check(who, kind, part);
    check.CheckShape();
    check.CheckBounds();
    check.Require(std::strcmp(part.path, whole.path) == 0 &&
                      part.dtype == whole.dtype &&
                      !part.discrete == !whole.discrete,
                  "must have the same path, dtype and kind for all agents");
    check.Require(whole.rank == part.rank + 1 && whole.shape[0] == num_agents &&
                      std::equal(part.shape, part.shape + part.rank,
                                 whole.shape + 1, std::less_equal<>()),
                  "does not fit in the spec's, after an axis of the ",
                  num_agents, " agents");
  }
}

}  // namespace

ep2_task_extension Widened(const char* id, const ep2_task_extension* given) {
  if (!given) return {};
  return CopyOfSize<ep2_task_extension>(id, given, given->struct_size);
}

ep2_spec_extension Widened(const char* id, const ep2_spec_extension* given) {
  if (!given) return {};
  return CopyOfSize<ep2_spec_extension>(id, given, given->struct_size);
}

ep2_computed_fields Widened(const char* id, const ep2_computed_fields* given) {
  if (!given) return {};
  return CopyOfSize<ep2_computed_fields>(id, given, given->struct_size);
}

std::vector<ep2_state_field> Widened(const char* id, ep2_state_fields given) {
  RequireList(id, "state field", given);
  const auto* item = reinterpret_cast<const uint8_t*>(given.items);
  std::vector<ep2_state_field> fields;
  for (int i = 0; i < given.count; ++i, item += given.item_size) {
    fields.push_back(CopyOfSize<ep2_state_field>(id, item, given.item_size));
  }
  return fields;
}

void CheckTask(const ep2_task* task) {
  Require(task && task->id && *task->id, "a task", "is null, or has no id");
  const auto require = [task](bool present, const char* hook) {
    Require(present, task->id, "has no function ", hook);
  };
  require(task->configure, "configure");
  require(task->release, "release");
  require(task->create, "create");
  require(task->destroy, "destroy");
  require(task->reset, "reset");
  require(task->advance, "advance");
  require(task->observe, "observe");
}

void CheckOptions(const char* id, ep2_options options) {
  CheckOptionsAt(id, options, 0);
}

void CheckSpec(const ep2_task& task, const ep2_spec& spec) {
  const char* id = task.id;
  CheckOptions(id, spec.options);
  CheckOptions(id, spec.reset_options);
  Require(spec.observation.count != 0 && spec.action.count != 0, id,
          "must declare an observation and an action");
  CheckGroup(
      id, "observation", spec.observation, true,
      [](const FieldCheck& check, const ep2_field&) { check.CheckBounds(); });
  CheckGroup(id, "action", spec.action, true,
             [](const FieldCheck& check, const ep2_field&) {
               check.CheckBounds();
               check.CheckAction();
             });
  // Nothing reads the bounds of info.
  CheckGroup(id, "info field", spec.info, false,
             [](const FieldCheck&, const ep2_field&) {});
  int64_t row_bytes = 0;
  CheckGroup(id, "parameter", spec.params, false,
             [&](const FieldCheck& check, const ep2_field& field) {
               check.Require(field.dtype == EP2_FLOAT64, "must hold float64");
               check.CheckBounds();
               row_bytes += RowBytes(field);
             });
  Require(row_bytes == 0 || (spec.param_defaults && task.set_params), id,
          "has parameters, but no param_defaults or no function set_params");
  Require(spec.state_bytes >= 0 && spec.state_bytes <= kMostBytes - row_bytes,
          id, "has a state of ", spec.state_bytes,
          " bytes, expected 0 to 2 GB");
  Require(spec.state_bytes == 0 || (task.save && task.load), id,
          "has a state, but no function save or load");
  Require(spec.bytes_per_env >= 0, id, "has a negative bytes_per_env");
}

void CheckSpecExtension(const TaskEntry& entry, const ep2_spec& spec,
                        const ep2_spec_extension& extension,
                        const std::vector<ep2_state_field>& state_fields) {
  const char* id = entry.task->id;
  if (extension.option_defaults) {
    CheckOptions(id, {extension.option_defaults, spec.options.count});
  }
  Paths paths(true);
  for (const auto& [field, offset, access] : state_fields) {
    const FieldCheck check(id, "state field", field);
    check.CheckShape();
    check.CheckBounds();
    check.Require(*field.path, "has no name");
    paths.Add(check, field.path);
    check.Require(
        offset >= 0 &&
            offset <= spec.state_bytes - static_cast<int64_t>(RowBytes(field)),
        "lies outside the snapshot");
    check.Require(access >= EP2_STATE_HIDDEN && access <= EP2_STATE_WRITABLE,
                  "has the unknown access ", access);
  }
  Require(extension.state_version >= 0 && extension.state_version <= UINT16_MAX,
          id, "has the state_version ", extension.state_version,
          ", expected 0 to 65,535");
  Require(extension.max_episode_steps >= -1 && extension.render_fps >= 0, id,
          "has a negative max_episode_steps or render_fps");

  const int64_t height = extension.frame_height, width = extension.frame_width;
  if (height != 0 || width != 0) {
    Require(height > 0 && width > 0 && height * width <= kMostBytes / 3, id,
            "has frames of ", height, " by ", width, " pixels");
    Require(entry.extension.render, id, "has a frame, but no function render");
  }
  const int32_t multiple = extension.tile_multiple;
  Require(multiple >= 0 && multiple <= EP2_MAX_TILE &&
              (multiple & (multiple - 1)) == 0,
          id, "has the tile_multiple ", multiple,
          ", expected a power of two up to ", +EP2_MAX_TILE);
}

void CheckAgents(const char* id, const ep2_spec& spec,
                 const ep2_spec_extension& extension) {
  const int64_t count = extension.num_agents;
  if (!extension.agents) {
    return Require(count == 0 || count == 1, id, "has ", count,
                   " agents, and its list of them is null");
  }
  Require(count >= 1 && count <= kMostAgents, id, "has ", count,
          " agents, expected 1 to ", kMostAgents);
  std::set<std::string> names;
  for (int64_t i = 0; i < count; ++i) {
    const ep2_agent& agent = extension.agents[i];
    Require(agent.name && *agent.name, id, "has an agent without a name");
    Require(names.insert(agent.name).second, id, "has two agents named '",
            agent.name, "'");
    const std::string who = Join(id, ", agent '", agent.name, "'");
    CheckAgentFields(who.c_str(), "observation", agent.observation,
                     spec.observation, count);
    CheckAgentFields(who.c_str(), "action", agent.action, spec.action, count);
    for (const ep2_field& field : agent.action) {
      FieldCheck(who.c_str(), "action", field).CheckAction();
    }
  }
  for (const ep2_field& field : spec.info) {
    if (std::strcmp(field.path, "state") == 0 || *field.path == '_') continue;
    FieldCheck(id, "info field", field)
        .Require(field.rank > 0 && field.shape[0] == count,
                 "must have an axis of the ", count, " agents first");
  }
}

void CheckComputedFields(const char* id, const ep2_computed_fields& hooks,
                         const std::vector<ep2_state_field>& computed_fields,
                         const std::vector<ep2_state_field>& state_fields) {
  Paths paths(true);
  for (const ep2_state_field& stored : state_fields) {
    paths.Add(FieldCheck(id, "state field", stored.field), stored.field.path);
  }
  for (const auto& [field, offset, access] : computed_fields) {
    const FieldCheck check(id, "computed field", field);
    check.CheckShape();
    check.CheckBounds();
    check.Require(*field.path, "has no name");
    paths.Add(check, field.path);
    check.Require(field.dtype == EP2_FLOAT64, "must hold float64");
    check.Require(access == EP2_STATE_READABLE || access == EP2_STATE_WRITABLE,
                  "must be readable or writable");
    check.Require(hooks.read && (hooks.write || access == EP2_STATE_READABLE),
                  "has no function to read or write it");
  }
}

}  // namespace ep2
