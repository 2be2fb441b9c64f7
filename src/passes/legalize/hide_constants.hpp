#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// A shader compiler evaluates constant expressions, even in code that never runs, and refuses
/// those that overflow, divide by zero or leave an array. This makes a constant of each such
/// expression Opaque. It also hides the indices that `DriverFaults::bounds_buffers_by_constants` is
/// about.
ir::Function hide_constants(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::passes
