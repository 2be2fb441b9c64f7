#pragma once

#include "backends/backend.hpp"

namespace cellwise::backends {

/// The interpreter as a device: slow, plain, and the oracle for all the others.
std::unique_ptr<Backend> open_reference();

}  // namespace cellwise::backends
