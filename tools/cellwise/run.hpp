#pragma once

#include "request.hpp"

namespace cellwise::command {

/// Runs the kernel, and prints or saves its result.
void run(const Request& request);

}  // namespace cellwise::command
