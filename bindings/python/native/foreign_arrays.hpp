#pragma once

// Arrays to and from other libraries, in the host's memory or that of a CUDA device.

#include <array>
#include <memory>
#include <optional>

#include "exchange_api.hpp"
#include "handle.hpp"
#include "module.hpp"

namespace cellwise::python {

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

/// These wait for the array, and copy it only from a GPU. One that is to be `writable` must be a
/// result that nobody will read again, and is also copied if other arrays share its memory.
nb::object to_numpy(const Handle& handle, bool writable);
nb::object to_dlpack(const Handle& handle, bool writable);
/// An array of a `cuda` device where it lies, for work on `stream`, which is as DLPack names it.
nb::object to_gpu_dlpack(const Handle& handle, bool writable, std::intptr_t stream);
/// A result on such a device that nobody else holds, as one of the library's own arrays.
nb::object to_gpu_tensor(const Handle& result, const ExchangeApi& api);

nb::tuple to_tuple(const Shape& shape);

}  // namespace cellwise::python
