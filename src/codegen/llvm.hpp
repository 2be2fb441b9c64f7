#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {

/// What the printed module exports as `kLlvmEntry`: it computes one work group. `arrays` has an
/// entry for each parameter, then one for each output. `scratch` begins on a cache line.
using LlvmEntry = void (*)(std::byte* const* arrays, const std::int32_t* uniforms,
                           std::byte* scratch, ir::FaultRecord* fault, int x, int y, int z);
inline constexpr const char* kLlvmEntry = "cellwise_group";

/// The scratch memory that holds the program's first `buffers` buffers, where they are shared.
std::size_t scratch_bytes(const ir::Function& program, std::size_t buffers);

/// LLVM 19's assembly language, for a scheduled program whose vectors are explicit.
std::string print_llvm(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::codegen
