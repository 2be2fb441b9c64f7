#include "operands.hpp"

#include <utility>

#include "devices.hpp"
#include "exported_arrays.hpp"
#include "runtime/gradient/derivation.hpp"
#include "runtime/pipeline/recording.hpp"

namespace cellwise::python {
namespace {

using Form = OperandType::Form;

struct PythonParts {
  nb::handle array_class;
  nb::handle make_like;
  nb::handle numpy_class;
  nb::handle handle_attribute;
};
PythonParts parts;

/// This is part of every call, so it does what Array.__init__ does without running Python.
nb::object as_array(Handle result) {
  auto* const type = reinterpret_cast<PyTypeObject*>(parts.array_class.ptr());
  nb::object array = nb::steal(PyType_GenericAlloc(type, 0));
  if (!array) throw nb::python_error();
  nb::setattr(array, parts.handle_attribute, nb::cast(std::move(result)));
  return array;
}

}  // namespace

void Operands::register_python_parts(nb::handle array_class, nb::handle make_like) {
  nb::object numpy_class = nb::module_::import_("numpy").attr("ndarray");
  parts = {array_class.inc_ref(), make_like.inc_ref(), numpy_class.release(),
           PyUnicode_InternFromString("_handle")};
}

std::optional<Operands> Operands::of(const nb::tuple& arguments, const Device* chosen) {
  Operands operands;
  operands.types_.reserve(arguments.size());
  operands.values_.reserve(arguments.size());
  operands.is_device_chosen_ = chosen != nullptr;
  if (chosen != nullptr) operands.device_ = *chosen;
  for (const nb::handle each : arguments) {
    if (!operands.add(each)) return std::nullopt;
  }
  if (!operands.device_) operands.device_ = host_device();
  return operands;
}

void Operands::add_number(Form form, DataType type, const Argument& number) {
  types_.push_back({form, type});
  values_.emplace_back(number);
}

bool Operands::add(nb::handle object) {
  PyObject* const raw = object.ptr();
  if (PyBool_Check(raw)) {
    add_number(Form::Python, {Storage::Uint8, Meaning::Booleans}, raw == Py_True);
  } else if (PyLong_CheckExact(raw)) {
    std::int64_t whole = 0;
    if (!nb::try_cast(object, whole)) return false;
    add_number(Form::Python, {std::in_range<std::int32_t>(whole) ? Storage::Int32 : Storage::Int64},
               whole);
  } else if (PyFloat_CheckExact(raw)) {
    add_number(Form::Python, {Storage::Float64}, PyFloat_AsDouble(raw));
  } else if (PyComplex_CheckExact(raw)) {
    add_number(Form::Python, {Storage::Float64, Meaning::Complex},
               std::array{PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)});
  } else if (object.type().is(parts.array_class)) {
    const auto& handle = nb::cast<const Handle&>(object.attr(parts.handle_attribute));
    if (!device_) device_ = handle.array.device();
    if (!first_array_) first_array_ = object;
    types_.push_back({Form::Array, handle.type(), handle.array.rank()});
    values_.emplace_back(Argument(handle.array));
  } else if (std::optional<ForeignArray> foreign = ForeignArray::of(object);
             !foreign || (!object.type().is(parts.numpy_class) && nb::hasattr(object, "_mask"))) {
    // A masked array's buffer lacks its mask.
    return false;
  } else if (foreign->shape.rank() == 0 && !foreign->gpu) {
    add_number(Form::Scalar, foreign->type, foreign->number());
  } else {
    if (!device_ && foreign->gpu) device_ = gpu_device(*foreign->gpu);
    if (!first_array_ && foreign->gpu) gpu_library_ = ExchangeApi::of(object);
    if (!first_array_) first_array_ = object;
    types_.push_back({Form::Array, foreign->type, foreign->shape.rank()});
    values_.emplace_back(std::move(*foreign));
  }
  return true;
}

std::int64_t Operands::measure(int index, int axis) const {
  if (const auto* foreign = std::get_if<ForeignArray>(&values_.at(index)))
    return foreign->shape[axis];
  const auto& argument = std::get<Argument>(values_[index]);
  return axis < 0 ? static_cast<std::int64_t>(argument.low_bits()) : argument.array().shape()[axis];
}

std::vector<Argument> Operands::arguments() const {
  std::vector<Argument> all;
  all.reserve(values_.size());
  for (const auto& value : values_) {
    const auto* foreign = std::get_if<ForeignArray>(&value);
    all.push_back(foreign != nullptr ? Argument(foreign->on(device())) : std::get<Argument>(value));
  }
  return all;
}

nb::object Operands::present(Handle result) const {
  const bool stays = runtime::Recorder::active() != nullptr || runtime::is_tracked(result.array) ||
                     (!first_array_ && is_device_chosen_);
  if (stays) return as_array(std::move(result));
  if (!first_array_ || first_array_.type().is(parts.numpy_class)) return to_numpy(result, true);
  if (gpu_library_ != nullptr) return to_gpu_tensor(result, *gpu_library_);
  if (first_array_.type().is(parts.array_class)) return as_array(std::move(result));
  return parts.make_like(std::move(result), first_array_);
}

}  // namespace cellwise::python
