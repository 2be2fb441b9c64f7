#pragma once

// The module cellwise._native: the library, as far as the Python package needs it. _native.pyi
// describes each function.

#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "cellwise/error.hpp"

namespace cellwise::python {

namespace nb = nanobind;

/// For a function that may wait, compile or compute. The library may take the GIL while it holds a
/// lock, so nobody may wait for one of its locks with the GIL held.
inline constexpr nb::call_guard<nb::gil_scoped_release> kWithoutGil;

/// The value that Python calls by this word.
template <typename Value, std::size_t kCount>
Value choose(std::string_view setting, std::string_view word,
             const std::pair<std::string_view, Value> (&choices)[kCount]) {
  std::string known;
  for (const auto& [name, value] : choices) {
    if (name == word) return value;
    known.append(known.empty() ? "'" : ", '").append(name) += "'";
  }
  throw ArgumentError(std::string(setting) + " is one of " + known + ", and not '" +
                      std::string(word) + "'");
}

void define_algorithms(nb::module_& module);
void define_arrays(nb::module_& module);
void define_builder(nb::module_& module);
void define_devices(nb::module_& module);
void define_diagnostics(nb::module_& module);
void define_files(nb::module_& module);
void define_groups(nb::module_& module);
void define_gradients(nb::module_& module);
void define_interrupts(nb::module_& module);
void define_kernels(nb::module_& module);
void define_options(nb::module_& module);
void define_pipelines(nb::module_& module);

}  // namespace cellwise::python
