#pragma once

#include <string>

#include "runtime/compile.hpp"

namespace cellwise::runtime {

/// Code in a language that `device` does not run is scheduled for a typical device that does.
std::string listing(Listing form, const CompileRequest& request, const DeviceState& device);

}  // namespace cellwise::runtime
