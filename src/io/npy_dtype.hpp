#pragma once

// NumPy's number types, and how each becomes one of ours.

#include <span>
#include <string_view>
#include <vector>

#include "io/formats.hpp"

namespace cellwise::io {

struct Dtype {
  std::string_view code;
  /// Of one number in the file.
  std::size_t bytes;
  Element element;
  /// Reads one number as a scalar argument.
  double (*number)(const std::byte*);
  /// Null where the numbers are ours already.
  std::vector<std::byte> (*convert)(std::span<const std::byte>) = nullptr;
};

/// `name` is as in a file's header, such as "<f4".
const Dtype& dtype_named(std::string_view name, Precision precision);
/// The type that is written. There is none for bfloat16.
const Dtype& dtype_for(Storage storage);

/// The argument that an array of no axes holds.
Argument scalar_of(std::span<const std::byte> stored, const Dtype& dtype);
void warn_of_rounded_whole_numbers(std::span<const std::byte> doubles, const Warn& warn);

}  // namespace cellwise::io
