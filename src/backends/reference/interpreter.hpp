#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "ir/function.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::backends {

/// Runs a cell function for each cell in turn. `inputs` has one entry for each parameter.
/// `poll` is called before each block of a stoppable function, and may throw.
ir::FaultRecord interpret(const ir::Function& function, std::span<const std::int32_t> uniforms,
                          std::span<const std::byte* const> inputs,
                          std::span<std::byte* const> outputs, const std::function<void()>& poll);

}  // namespace cellwise::backends
