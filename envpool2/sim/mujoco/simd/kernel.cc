#include "envpool2/sim/mujoco/simd/kernel.h"

#include <mujoco/mjxmacro.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace ep2::physics::simd {
namespace {

const OptionValue& Member(const OptionValue& dict, const std::string& key) {
  for (const OptionValue& item : dict.AsDict()) {
    if (item.name() == key) return item;
  }
  throw std::invalid_argument("the kernel's description has no " + key);
}

// Null for an array that does not hold doubles.
template <typename Owner, typename Item>
constexpr mjtNum* Owner::* IfDoubles([[maybe_unused]] Item* Owner::* array) {
  if constexpr (std::is_same_v<Item, mjtNum>) {
    return array;
  } else {
    return nullptr;
  }
}

mjtNum* mjModel::* ModelArrayNamed(const std::string& wanted) {
  static constexpr struct {
    const char* name;
    mjtNum* mjModel::* array;
  } kArrays[] = {
#define X(type, name, rows, columns) \
  {"model." #name, IfDoubles(&mjModel::name)},
      MJMODEL_POINTERS
#undef X
  };
  for (const auto& [name, array] : kArrays) {
    if (array && wanted == name) return array;
  }
  throw std::invalid_argument("a kernel cannot have the input " + wanted);
}

struct DataArray {
  const char* name;
  mjtNum* mjData::* array;
  mjtSize mjModel::* rows;
  int columns;
};

DataArray DataArrayNamed(const std::string& wanted) {
  static constexpr DataArray kArrays[] = {
#define X(type, name, rows, columns) \
  {#name, IfDoubles(&mjData::name), &mjModel::rows, columns},
      MJDATA_POINTERS
#undef X
  };
  for (const DataArray& array : kArrays) {
    if (array.array && wanted == array.name) return array;
  }
  throw std::invalid_argument("a kernel cannot have the output " + wanted);
}

// kParts if the array is no part of the state.
size_t StatePartNamed(const std::string& name) {
  const auto& names = StateArrays::kNames;
  return std::find(names.begin(), names.end(), name) - names.begin();
}

// The vectors of one array's outputs have no gaps, though its items may.
void Append(Link link, Runs& runs) {
  if (runs.empty() || runs.back().first.item + runs.back().count != link.item) {
    runs.push_back({link, 0});
  }
  ++runs.back().count;
}

}  // namespace

Kernel::Kernel(const OptionValue& description, const mjModel& model)
    : step(reinterpret_cast<decltype(step)>(
          Member(description, "address").AsInt())),
      lanes(Member(description, "lanes").AsInt()),
      vectors(Member(description, "vectors").AsInt()) {
  if (lanes < 1 || lanes > kMostLanes) {
    throw std::invalid_argument("a kernel cannot have so many lanes");
  }
  int vector = 0;
  const auto link = [&](const OptionValue& item) {
    return Link{static_cast<int>(item.AsList().at(1).AsInt()), vector++};
  };
  for (const OptionValue& item : Member(description, "inputs").AsList()) {
    AddInput(item.AsList().at(0).AsText(), link(item));
  }
  inputs = vector;
  has_data_inputs = !(qfrc_applied.empty() && xfrc_applied.empty() &&
                      mocap_pos.empty() && mocap_quat.empty());
  for (const OptionValue& item : Member(description, "outputs").AsList()) {
    AddOutput(item.AsList().at(0).AsText(), link(item), model);
  }
}

// The items of an array follow each other.
void Kernel::AddInput(const std::string& name, Link link) {
  if (const size_t part = StatePartNamed(name); part < StateArrays::kParts) {
    state_inputs[part].push_back(link);
  } else if (name == "steps") {
    steps_vector = link.vector;
  } else if (name == "ctrl") {
    controls.push_back(link);
  } else if (name == "qfrc_applied") {
    qfrc_applied.push_back(link);
  } else if (name == "xfrc_applied") {
    xfrc_applied.push_back(link);
  } else if (name == "mocap_pos") {
    mocap_pos.push_back(link);
  } else if (name == "mocap_quat") {
    mocap_quat.push_back(link);
  } else if (name == "model.gravity") {
    gravity.push_back(link);
  } else {
    const auto array = ModelArrayNamed(name);
    if (model_arrays.empty() || model_arrays.back().array != array) {
      model_arrays.push_back({array, {}});
    }
    model_arrays.back().links.push_back(link);
  }
}

void Kernel::AddOutput(const std::string& name, Link link,
                       const mjModel& model) {
  if (const size_t part = StatePartNamed(name); part < StateArrays::kParts) {
    Append(link, state_outputs[part]);
  } else if (name == "deferred") {
    deferred_vector = link.vector;
  } else {
    const DataArray field = DataArrayNamed(name);
    if (fields.empty() || fields.back().array != field.array) {
      fields.push_back({name, field.array, field_items, {}});
      field_items += model.*field.rows * field.columns;
    }
    Append(link, fields.back().runs);
  }
}

const Kernel::Field* Kernel::FieldNamed(const std::string& name) const {
  for (const Field& field : fields) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

}  // namespace ep2::physics::simd
