#pragma once

#include <napi.h>

#include <functional>
#include <vector>

#include "cellwise/array.hpp"

namespace cellwise::node {

/// Reads an `Operation` of src/gpujs/engine.js. What it gives may run on any thread.
std::function<std::vector<AnyArray>()> to_operation(Napi::Value operation);

}  // namespace cellwise::node
