// Shows Python the tasks of a family and their specs.
#include <pybind11/stl.h>

#include <memory>
#include <string>

#include "envpool2/bindings/options.h"
#include "envpool2/bindings/python.h"
#include "envpool2/core/pool.h"
#include "envpool2/core/task/task.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

std::shared_ptr<Task> Configure(const TaskEntry& entry, const py::dict& given) {
  OptionValue options = OptionsFromPython(given);
  const ep2_option all = options.View();
  return std::make_shared<Task>(entry, ep2_option_items(&all));
}

// The members of Python's Field.
py::tuple Describe(const ep2_field& field) {
  const std::vector<int64_t> shape(field.shape, field.shape + field.rank);
  // Info need not have bounds.
  const bool bounded = field.low && field.high && field.num_bounds > 0;
  const py::ssize_t bounds = bounded ? field.num_bounds : 0;
  return py::make_tuple(field.path, NumpyDtype(field.dtype),
                        py::tuple(py::cast(shape)),
                        py::array_t<double>(bounds, field.low),
                        py::array_t<double>(bounds, field.high),
                        field.discrete != 0, field.step_only != 0);
}

py::list DescribeAll(ep2_fields fields) {
  py::list described;
  for (const ep2_field& field : fields) described.append(Describe(field));
  return described;
}

auto FieldsOf(ep2_fields ep2_spec::* member) {
  return
      [member](const Task& task) { return DescribeAll(task.spec().*member); };
}

// Each as (name, observation, action).
py::list AgentsOf(const Task& task) {
  py::list described;
  for (int32_t i = 0; i < task.num_agents(); ++i) {
    const ep2_agent& agent = task.extension().agents[i];
    described.append(py::make_tuple(agent.name, DescribeAll(agent.observation),
                                    DescribeAll(agent.action)));
  }
  return described;
}

py::object OptionDefaults(const Task& task) {
  const ep2_option* defaults = task.extension().option_defaults;
  if (!defaults) return py::none();
  return OptionsToPython({defaults, task.spec().options.count});
}

py::dict OptionFlags(const Task& task) {
  const uint8_t* flags = task.extension().option_flags;
  py::dict by_name;
  for (const ep2_option& option : task.spec().options) {
    by_name[option.name] = flags ? *flags++ : 0;
  }
  return by_name;
}

// Each as (field, its offset in a saved row, access).
py::list StateFields(const Task& task) {
  const size_t start = StateFormat::SnapshotOffsetOf(task);
  py::list described;
  for (const auto& [field, offset, access] : task.state_fields()) {
    described.append(py::make_tuple(Describe(field), start + offset, access));
  }
  return described;
}

py::list ComputedFieldsOf(const Task& task) {
  py::list described;
  for (const ep2_state_field& computed : task.computed_fields()) {
    described.append(py::make_tuple(Describe(computed.field), computed.access));
  }
  return described;
}

py::list ResultColumns(const Task& task, Autoreset autoreset,
                       OnError on_error) {
  const ResultLayout layout(task, autoreset, on_error);
  py::list described;
  for (const ResultColumn& column : layout.columns()) {
    described.append(py::make_tuple(column.part, Describe(column.field)));
  }
  return described;
}

template <typename Member>
auto TaskMember(Member ep2_task::* member) {
  return [member](const TaskEntry& entry) { return entry.task->*member; };
}

void BindEnums(py::module_& module) {
  py::enum_<Autoreset>(module, "Autoreset")
      .value("NEXT_STEP", Autoreset::kNextStep)
      .value("SAME_STEP", Autoreset::kSameStep)
      .value("DISABLED", Autoreset::kDisabled);
  py::enum_<OnError>(module, "OnError")
      .value("RAISE", OnError::kRaise)
      .value("TRUNCATE", OnError::kTruncate);
  py::enum_<ResultPart>(module, "ResultPart")
      .value("obs", ResultPart::kObservation)
      .value("reward", ResultPart::kReward)
      .value("terminated", ResultPart::kTerminated)
      .value("truncated", ResultPart::kTruncated)
      .value("info", ResultPart::kInfo)
      .value("final_obs", ResultPart::kFinalObservation)
      .value("final_info", ResultPart::kFinalInfo);
  module.attr("OPTION_INTERNAL") = +EP2_OPTION_INTERNAL;
  module.attr("STATE_READABLE") = +EP2_STATE_READABLE;
  module.attr("STATE_WRITABLE") = +EP2_STATE_WRITABLE;
  module.attr("STATE_PARAMS_OFFSET") = StateFormat::kHeaderBytes;
}

}  // namespace

void BindTasks(py::module_& module) {
  BindEnums(module);

  py::class_<TaskEntry>(module, "Entry")
      .def_property_readonly("id", TaskMember(&ep2_task::id))
      .def_property_readonly("reward_threshold",
                             TaskMember(&ep2_task::reward_threshold))
      .def("attributes", [](const TaskEntry& entry) {
        return OptionsToPython(entry.extension.attributes);
      });

  py::class_<Task, std::shared_ptr<Task>>(module, "Task")
      .def(py::init(&Configure))
      .def(
          "options",
          [](const Task& task) { return OptionsToPython(task.spec().options); })
      .def("option_defaults", &OptionDefaults)
      .def("option_flags", &OptionFlags)
      .def("reset_options",
           [](const Task& task) {
             return OptionsToPython(task.spec().reset_options);
           })
      .def("observation", FieldsOf(&ep2_spec::observation))
      .def("action", FieldsOf(&ep2_spec::action))
      .def("info", FieldsOf(&ep2_spec::info))
      .def("params", FieldsOf(&ep2_spec::params))
      .def("agents", &AgentsOf)
      .def("state_fields", &StateFields)
      .def("computed_fields", &ComputedFieldsOf)
      .def("result_columns", &ResultColumns)
      .def("max_episode_steps", &Task::max_episode_steps)
      .def("render_fps", &Task::render_fps)
      .def("draws", [](const Task& task) { return task.frame_bytes() > 0; })
      .def("frame_size",
           [](const Task& task) {
             return std::pair(task.extension().frame_height,
                              task.extension().frame_width);
           })
      .def("reseeds",
           [](const Task& task) {
             return task.optional_hooks().reseed != nullptr;
           })
      .def("state_version",
           [](const Task& task) { return task.extension().state_version; })
      .def("state_bytes", &StateFormat::RowBytesOf)
      .def("bytes_per_env", &Pool::BytesPerEnv)
      .def("signature",
           [](const Task& task, Autoreset autoreset, OnError on_error) {
             return ResultLayout(task, autoreset, on_error).signature();
           });

  module.def("load_family", &LoadFamily);
  module.def("instruction_sets", &InstructionSets);
}

}  // namespace ep2
