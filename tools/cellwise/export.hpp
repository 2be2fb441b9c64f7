#pragma once

#include "request.hpp"

namespace cellwise::command {

/// Writes the module, page or .cwk file that the request names.
void export_kernel(const Request& request);

}  // namespace cellwise::command
