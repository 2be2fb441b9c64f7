#pragma once

// Our arrays as those of other libraries.

#include "foreign_arrays.hpp"

namespace cellwise::python {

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
