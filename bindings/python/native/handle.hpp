#pragma once

#include <string_view>
#include <vector>

#include "cellwise/typed_source.hpp"

namespace cellwise::python {

using detail::Meaning;

/// The type of an array's elements, as NumPy sees it.
struct DataType {
  Storage storage = Storage::Float32;
  Meaning meaning = Meaning::Numbers;

  /// Throws an ArgumentError for a name that no array can have.
  static DataType named(std::string_view name);
  std::string_view name() const;
  Element element() const { return {storage, meaning == Meaning::Complex ? 2 : 1}; }

  friend bool operator==(DataType, DataType) = default;
};

/// An array on a device. Its only vectors are complex numbers.
struct Handle {
  /// Any other vectors become the last axis.
  Handle(const AnyArray& given, Meaning given_meaning = Meaning::Numbers);

  DataType type() const { return {array.element().storage, meaning}; }

  AnyArray array;
  Meaning meaning;
  /// It was made by a pipeline's function.
  bool is_of_pipeline;
};

using Handles = std::vector<Handle>;

std::vector<AnyArray> arrays_of(const Handles& handles);
std::vector<Meaning> meanings_of(const Handles& handles);
/// With these meanings, as far as those go.
Handles handles_of(const std::vector<AnyArray>& arrays, const std::vector<Meaning>& meanings);

/// The array with its last axis as vectors.
AnyArray as_vectors(const AnyArray& array);

}  // namespace cellwise::python
