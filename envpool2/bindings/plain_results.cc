// The quick way for a worker process to store what its Python envs return.
// _subprocess/writer.py takes over for results of any other form.
#include <pybind11/stl.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <vector>

#include "envpool2/bindings/python.h"

namespace ep2 {
namespace {

// One member of all envs' records.
struct RecordColumn {
  explicit RecordColumn(py::array array)
      : array(array),
        data(static_cast<char*>(array.mutable_data())),
        stride(array.strides(0)) {}
  char* At(Py_ssize_t place) const { return data + place * stride; }

  py::array array;
  char* data;
  Py_ssize_t stride;
};

template <typename T>
bool AreInside(const void* values, const void* low, const void* high,
               Py_ssize_t count) {
  bool inside = true;
  for (Py_ssize_t i = 0; i < count; ++i) {
    const T value = static_cast<const T*>(values)[i];
    inside &= (value >= static_cast<const T*>(low)[i]) &
              (value <= static_cast<const T*>(high)[i]);
  }
  return inside;
}

// One array of the observation.
class ObservedLeaf {
 public:
  // Its keys in the observation, its column, and its lower and upper bounds,
  // stacked, or None if its dtype proves them.
  using Arguments = std::tuple<py::tuple, py::array, py::object>;

  explicit ObservedLeaf(const Arguments& arguments)
      : keys_(std::get<0>(arguments)),
        column_(std::get<1>(arguments)),
        bounds_(std::get<2>(arguments)),
        dtype_(column_.array.dtype()),
        shape_(column_.array.shape() + 1,
               column_.array.shape() + column_.array.ndim()),
        size_(column_.array.size() / column_.array.shape(0)),
        bytes_(size_ * column_.array.itemsize()),
        takes_int_(shape_.empty() && dtype_.equal(py::dtype::of<int64_t>())),
        are_inside_(BoundsTest<float, double, int64_t, int32_t, uint8_t>()) {}

  bool Write(Py_ssize_t place, PyObject* observation,
             bool checks_bounds) const {
    PyObject* value = Pick(observation);
    char* to = column_.At(place);
    if (!value || !Copy(value, to)) return false;
    if (!checks_bounds || bounds_.is_none()) return true;
    const auto* low = static_cast<const char*>(
        py::reinterpret_borrow<py::array>(bounds_).data());
    return are_inside_ && are_inside_(to, low, low + bytes_, size_);
  }

 private:
  using Test = bool (*)(const void*, const void*, const void*, Py_ssize_t);

  template <typename... Ts>
  Test BoundsTest() const {
    Test test = nullptr;
    ((test = dtype_.equal(py::dtype::of<Ts>()) ? AreInside<Ts> : test), ...);
    return test;
  }

  // A borrowed reference, or null.
  PyObject* Pick(PyObject* value) const {
    for (py::handle key : keys_) {
      if (PyDict_CheckExact(value)) {
        value = PyDict_GetItem(value, key.ptr());
      } else if (PyTuple_CheckExact(value) && PyLong_CheckExact(key.ptr())) {
        const auto index = key.cast<size_t>();
        const bool has_it = index < static_cast<size_t>(Py_SIZE(value));
        value = has_it ? PyTuple_GET_ITEM(value, index) : nullptr;
      } else {
        value = nullptr;
      }
      if (!value) break;
    }
    return value;
  }

  bool Copy(PyObject* value, char* to) const {
    if (takes_int_ && PyLong_CheckExact(value)) {
      int overflow = 0;
      const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
      std::memcpy(to, &number, sizeof(number));
      return !overflow;
    }
    // A subclass of ndarray may mean something else by its bytes.
    if (Py_TYPE(value) != Py_TYPE(column_.array.ptr())) return false;
    const auto array = py::reinterpret_borrow<py::array>(value);
    if (!(array.flags() & py::array::c_style) || !array.dtype().equal(dtype_) ||
        !std::equal(shape_.begin(), shape_.end(), array.shape(),
                    array.shape() + array.ndim())) {
      return false;
    }
    std::memcpy(to, array.data(), bytes_);
    return true;
  }

  py::tuple keys_;
  RecordColumn column_;
  py::object bounds_;
  py::dtype dtype_;
  std::vector<Py_ssize_t> shape_;
  Py_ssize_t size_, bytes_;
  bool takes_int_;
  Test are_inside_;
};

class PlainResults {
 public:
  PlainResults(const std::vector<ObservedLeaf::Arguments>& leaves,
               py::array reward, py::array terminated, py::array truncated)
      : leaves_(leaves.begin(), leaves.end()),
        reward_(reward),
        terminated_(terminated),
        truncated_(truncated),
        numpy_bool_(py::module_::import("numpy").attr("bool")),
        numpy_float32_(py::module_::import("numpy").attr("float32")) {}

  // False at the first value that is of another form or outside its bounds.
  // Any of the records may then have been written.
  bool Write(const py::list& places, const py::list& results,
             bool checks_bounds) const {
    for (size_t i = 0; i < places.size(); ++i) {
      const auto place = places[i].cast<Py_ssize_t>();
      if (place < 0 || place >= reward_.array.shape(0)) throw py::index_error();
      const py::object result = results[i];
      if (!PyTuple_CheckExact(result.ptr()) || Py_SIZE(result.ptr()) != 5) {
        return false;
      }
      PyObject** values = PySequence_Fast_ITEMS(result.ptr());
      for (const ObservedLeaf& leaf : leaves_) {
        if (!leaf.Write(place, values[0], checks_bounds)) return false;
      }
      if (!WriteReward(values[1], reward_.At(place)) ||
          !WriteFlag(values[2], terminated_.At(place)) ||
          !WriteFlag(values[3], truncated_.At(place))) {
        return false;
      }
    }
    return true;
  }

 private:
  bool WriteReward(PyObject* value, char* to) const {
    if (!PyFloat_Check(value) && !PyLong_CheckExact(value) &&
        !py::type::handle_of(value).is(numpy_float32_)) {
      return false;
    }
    const double reward = PyFloat_AsDouble(value);
    if (reward == -1 && PyErr_Occurred()) return PyErr_Clear(), false;
    std::memcpy(to, &reward, sizeof(reward));
    return true;
  }

  bool WriteFlag(PyObject* value, char* to) const {
    if (!PyBool_Check(value) && !py::type::handle_of(value).is(numpy_bool_)) {
      return false;
    }
    *to = PyObject_IsTrue(value);
    return true;
  }

  std::vector<ObservedLeaf> leaves_;
  RecordColumn reward_, terminated_, truncated_;
  py::object numpy_bool_, numpy_float32_;
};

}  // namespace

void BindPlainResults(py::module_& module) {
  py::class_<PlainResults>(module, "PlainResults")
      .def(py::init<const std::vector<ObservedLeaf::Arguments>&, py::array,
                    py::array, py::array>())
      .def("write", &PlainResults::Write);
}

}  // namespace ep2
