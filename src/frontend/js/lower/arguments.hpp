#pragma once

#include <cstddef>

#include "frontend/js/values/value.hpp"

namespace cellwise::js {

/// Refuses a call of a built-in function that has fewer than `least` arguments.
void require_arguments(std::size_t least, Arguments arguments, const Node& call);

}  // namespace cellwise::js
