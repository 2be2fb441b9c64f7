#pragma once

#include <cellwise/argument.hpp>
#include <string>
#include <vector>

namespace cellwise::command {

/// Values as JavaScript text: an array of the `Embedded` of web/runtime/plan.d.ts.
std::string embedded(const std::vector<Argument>& values);

}  // namespace cellwise::command
