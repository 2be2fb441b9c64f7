#pragma once

#include <string>

#include "runtime/compile.hpp"

namespace cellwise::runtime {

/// Within the limits that every device of a shader language has.
ir::Target portable_target(Listing language);

/// Code in a language that `device` does not run is scheduled for a typical device that does.
std::string listing(Listing form, const CompileRequest& request, DeviceState& device);

}  // namespace cellwise::runtime
