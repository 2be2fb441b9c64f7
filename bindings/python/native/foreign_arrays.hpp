#pragma once

// Arrays from other libraries, in the host's memory or that of a CUDA device.

#include <nanobind/ndarray.h>

#include <array>
#include <memory>
#include <optional>

#include "exchange_api.hpp"
#include "handle.hpp"
#include "module.hpp"

namespace cellwise::python {

/// DLPack's names for CUDA's legacy default stream, which our devices use, and for none.
inline constexpr std::intptr_t kDefaultStream = 1;
inline constexpr std::intptr_t kNoStream = -1;

nb::dlpack::dtype dlpack_type(DataType type);

struct ForeignArray {
  /// Through the buffer protocol or DLPack. Nothing for any other object, and for an array that
  /// cannot be read where it lies.
  static std::optional<ForeignArray> of(nb::handle object);

  /// A device that shares its memory reads it in place. One on a GPU goes to no other device. It
  /// needs no GIL.
  AnyArray on(const Device& device) const;
  /// Of an array on the host with no axes.
  Argument number() const;

  const std::byte* data = nullptr;
  DataType type;
  Shape shape;
  /// In elements.
  std::array<std::int64_t, kMaxAxes> strides{};
  std::shared_ptr<const void> owner;
  /// The number of the GPU that has it. Its library has ordered its work before the default
  /// stream's.
  std::optional<int> gpu{};
};

}  // namespace cellwise::python
