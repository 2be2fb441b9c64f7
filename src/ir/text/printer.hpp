#pragma once

#include <string>

#include "ir/function.hpp"

namespace cellwise::ir {

/// A listing that holds everything that the function means, with values numbered in order, so
/// that equal listings mean equal functions. `parse` reads it.
std::string print(const Function& function);

std::string print(Type type);

}  // namespace cellwise::ir
