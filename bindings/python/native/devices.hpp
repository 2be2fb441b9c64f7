#pragma once

#include "cellwise/device.hpp"

namespace cellwise::python {

/// Where kernels run on the host's arrays: `cpu`, unless CELLWISE_DEVICE names another. It needs
/// the GIL.
const Device& host_device();
/// The one that runs a kernel on another library's arrays on this GPU.
const Device& gpu_device(int ordinal);

/// Compiled code goes when its device closes, so none ever does.
const Device& keep_open(const Device& device);

}  // namespace cellwise::python
