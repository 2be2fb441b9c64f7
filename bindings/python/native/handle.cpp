#include "handle.hpp"

#include <vector>

#include "exported_arrays.hpp"
#include "module.hpp"
#include "runtime/pipeline/recording.hpp"
#include "runtime/view.hpp"

namespace cellwise::python {
namespace {

using Extents = std::vector<std::int64_t>;

/// A method of AnyArray that gives the same numbers in another arrangement.
template <typename... Parameters>
auto rearranging(AnyArray (AnyArray::*method)(Parameters...) const) {
  return [method](const Handle& self, Parameters... arguments) {
    return Handle((self.array.*method)(arguments...), self.meaning);
  };
}

}  // namespace

DataType DataType::named(std::string_view name) {
  for (int i = 0; i <= static_cast<int>(Storage::BFloat16); ++i) {
    if (name == name_of(static_cast<Storage>(i))) return {static_cast<Storage>(i)};
  }
  if (name == "bool") return {Storage::Uint8, Meaning::Booleans};
  if (name == "complex64") return {Storage::Float32, Meaning::Complex};
  if (name == "complex128") return {Storage::Float64, Meaning::Complex};
  throw ArgumentError(
      "an array holds booleans, integers, floats of up to 64 bits or complex numbers, and not " +
      std::string(name));
}

std::string_view DataType::name() const {
  if (meaning == Meaning::Complex) return storage == Storage::Float32 ? "complex64" : "complex128";
  return meaning == Meaning::Booleans ? "bool" : name_of(storage);
}

Handle::Handle(const AnyArray& given, Meaning given_meaning)
    : array(given), meaning(given_meaning), is_of_pipeline(runtime::Recorder::active() != nullptr) {
  if (array.element() == type().element()) return;
  Shape shape = array.shape();
  shape.append(array.element().components);
  array = array.reshaped(shape);
}

std::vector<AnyArray> arrays_of(const Handles& handles) {
  std::vector<AnyArray> arrays;
  arrays.reserve(handles.size());
  for (const Handle& handle : handles) arrays.push_back(handle.array);
  return arrays;
}

Handles handles_of(const std::vector<AnyArray>& arrays, const std::vector<Meaning>& meanings) {
  Handles handles;
  handles.reserve(arrays.size());
  for (const AnyArray& array : arrays)
    handles.emplace_back(
        array, handles.size() < meanings.size() ? meanings[handles.size()] : Meaning::Numbers);
  return handles;
}

std::vector<Meaning> meanings_of(const Handles& handles) {
  std::vector<Meaning> meanings(handles.size());
  std::ranges::transform(handles, meanings.begin(), &Handle::meaning);
  return meanings;
}

AnyArray as_vectors(const AnyArray& array) {
  const Shape& shape = array.shape();
  if (shape.rank() == 0) return array;
  return array.reshaped(Extents(shape.begin(), shape.end() - 1),
                        static_cast<int>(std::min<std::int64_t>(shape[shape.rank() - 1], 5)));
}

void define_arrays(nb::module_& module) {
  using Self = const Handle&;
  nb::class_<Handle>(module, "Handle")
      .def_prop_ro("shape", [](Self self) { return to_tuple(self.array.shape()); })
      .def_prop_ro("dtype", [](Self self) { return self.type().name(); })
      .def_prop_ro("device", [](Self self) { return self.array.device(); })
      .def(
          "wait", [](Self self) { self.array.wait(); }, kWithoutGil)
      .def("sliced", rearranging<int, std::int64_t, std::int64_t, std::int64_t>(&AnyArray::sliced))
      .def("indexed", rearranging(&AnyArray::indexed))
      .def("transposed", rearranging<const std::vector<int>&>(&AnyArray::transposed))
      .def("broadcast_to",
           [](Self self, const Extents& shape) {
             return Handle(self.array.broadcast_to(shape), self.meaning);
           })
      .def(
          "reshaped",
          [](Self self, const Extents& shape) {
            return Handle(self.array.reshaped(shape, self.array.element().components),
                          self.meaning);
          },
          kWithoutGil)
      .def("to_numpy", to_numpy)
      .def_prop_ro("is_contiguous", [](Self self) { return runtime::is_contiguous(self.array); })
      .def("to_dlpack", to_dlpack)
      .def("to_gpu_dlpack", to_gpu_dlpack);
  module.def(
      "zeros",
      [](const Device& device, const Extents& shape, std::string_view dtype) {
        const DataType type = DataType::named(dtype);
        return Handle(device.zeros(shape, type.element()), type.meaning);
      },
      kWithoutGil);
  module.def("is_readable", [](nb::handle object) { return ForeignArray::of(object).has_value(); });
  module.def("borrow", [](nb::handle object, const Device& device) {
    const ForeignArray array = ForeignArray::of(object).value();
    const nb::gil_scoped_release without_gil;
    return Handle(array.on(device), array.type.meaning);
  });
}

}  // namespace cellwise::python
