#pragma once

#include <string_view>

#include "ir/function.hpp"

namespace cellwise::ir {

/// Throws an InternalError that names `producer` unless the function is well formed and typed.
void verify(const Function& function, std::string_view producer);

}  // namespace cellwise::ir
