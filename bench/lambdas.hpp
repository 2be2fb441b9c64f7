#pragma once

#include <cellwise/kernel.hpp>

namespace cellwise::bench {

/// A workload written as a C++ lambda, ready to run over `grid`.
AnyKernel lambda_for(const std::string& workload, const Shape& grid, const Device& device,
                     const Options& options);

}  // namespace cellwise::bench
