#pragma once

#include <string>

#include "codegen/launch_plan.hpp"
#include "ir/function.hpp"

namespace cellwise::codegen {

/// The oldest compute capability that the PTX is written for, as in ir::targets::cuda.
inline constexpr int kLeastCapability = 70;

/// Takes what passes::lower made for `ir::targets::cuda(capability)`.
std::string print_ptx(const ir::Function& program, int capability);

/// The entry point, which has the kernel's name so that a profiler shows it. Its one parameter
/// holds an address for each binding of the launch plan, and then the uniform block.
std::string ptx_entry(const ir::Function& program);

/// The dynamic shared memory that a launch must be given.
int ptx_tile_bytes(const ir::Function& program);

}  // namespace cellwise::codegen
