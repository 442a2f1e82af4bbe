// Shows Python the tasks of a family and their specs.
#include <pybind11/stl.h>

#include <deque>
#include <memory>
#include <string>

#include "envpool2/bindings/python.h"
#include "envpool2/core/error.h"
#include "envpool2/core/pool.h"
#include "envpool2/core/task/task.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

std::shared_ptr<Task> Configure(const ep2_task& entry, const py::dict& given) {
  std::deque<std::string> texts;
  std::vector<ep2_option> options;
  for (const auto& [name, value] : given) {
    ep2_option option{};
    option.name = texts.emplace_back(py::str(name)).c_str();
    if (py::isinstance<py::int_>(value)) {
      int overflow = 0;
      option.type =
          PyBool_Check(value.ptr()) ? EP2_OPTION_BOOL : EP2_OPTION_INT;
      option.integer = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
      if (overflow) Throw(Fault::kValue, option.name, " is too large");
    } else if (py::isinstance<py::float_>(value)) {
      option.type = EP2_OPTION_REAL;
      option.real = value.cast<double>();
    } else if (py::isinstance<py::str>(value)) {
      option.type = EP2_OPTION_TEXT;
      option.text = texts.emplace_back(py::str(value)).c_str();
    } else {
      option.type = EP2_OPTION_OTHER;
    }
    options.push_back(option);
  }
  return std::make_shared<Task>(
      entry, ep2_options{options.data(), static_cast<int32_t>(options.size())});
}

py::dict ToPython(ep2_options options) {
  py::dict values;
  for (const ep2_option& option : options) {
    py::object value = py::float_(option.real);
    if (option.type == EP2_OPTION_BOOL) value = py::bool_(option.integer != 0);
    if (option.type == EP2_OPTION_INT) value = py::int_(option.integer);
    if (option.type == EP2_OPTION_TEXT) value = py::str(option.text);
    values[option.name] = value;
  }
  return values;
}

// Each field as the members of envpool2._fields.Field.
py::list ToPython(ep2_fields fields) {
  py::list described;
  for (const ep2_field& field : fields) {
    const std::vector<int64_t> shape(field.shape, field.shape + field.rank);
    described.append(py::make_tuple(
        field.path, NumpyDtype(field.dtype), py::tuple(py::cast(shape)),
        py::array_t<double>(field.num_bounds, field.low),
        py::array_t<double>(field.num_bounds, field.high), field.discrete != 0,
        field.step_only != 0));
  }
  return described;
}

template <typename Member>
auto SpecMember(Member ep2_spec::* member) {
  return [member](const Task& task) { return ToPython(task.spec().*member); };
}

}  // namespace

void BindTasks(py::module_& module) {
  py::enum_<Autoreset>(module, "Autoreset")
      .value("NEXT_STEP", Autoreset::kNextStep)
      .value("SAME_STEP", Autoreset::kSameStep)
      .value("DISABLED", Autoreset::kDisabled);

  py::class_<ep2_task, std::unique_ptr<ep2_task, py::nodelete>>(module, "Entry")
      .def_readonly("id", &ep2_task::id)
      .def_readonly("max_episode_steps", &ep2_task::max_episode_steps)
      .def_readonly("reward_threshold", &ep2_task::reward_threshold)
      .def_readonly("render_fps", &ep2_task::render_fps);

  py::class_<Task, std::shared_ptr<Task>>(module, "Task")
      .def(py::init(&Configure))
      .def("options", SpecMember(&ep2_spec::options))
      .def("reset_options", SpecMember(&ep2_spec::reset_options))
      .def("observation", SpecMember(&ep2_spec::observation))
      .def("action", SpecMember(&ep2_spec::action))
      .def("info", SpecMember(&ep2_spec::info))
      .def("params", SpecMember(&ep2_spec::params))
      .def("state_bytes", &StateFormat::RowBytesOf)
      .def("bytes_per_env", &Pool::BytesPerEnv)
      .def("signature", [](const Task& task, Autoreset autoreset) {
        return ResultLayout(task, autoreset).signature();
      });

  module.def("load_family", &LoadFamily, py::return_value_policy::reference);
  module.def("instruction_sets", &InstructionSets);
}

}  // namespace ep2
