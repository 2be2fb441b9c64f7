#pragma once

#include <memory>
#include <string_view>

#include "backends/backend.hpp"

namespace cellwise::backends {

/// `isa` is empty to use every extension of the host, or "avx2" or "sse4" for narrower vectors.
std::unique_ptr<Backend> open_cpu(std::string_view isa);

}  // namespace cellwise::backends
