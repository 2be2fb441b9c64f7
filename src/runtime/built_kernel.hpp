#pragma once

#include <functional>
#include <string>

#include "cellwise/kernel.hpp"
#include "ir/function.hpp"

namespace cellwise::runtime {

/// A kernel that the library writes in the IR. Its arguments are not checked.
AnyKernel kernel_of(ir::Function function);

/// The same, kept under `key` with its compiled code, so `build` must give the same function for
/// the same key.
AnyKernel built_kernel(const std::string& key, const std::function<ir::Function()>& build);

}  // namespace cellwise::runtime
