#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::codegen {

/// What the printed module exports as `kLlvmEntry`: it computes one work group. `arrays` has an
/// entry for each parameter, then one for each output. `scratch` begins on a cache line.
/// Only a stoppable program reads `stop`.
using LlvmEntry = void (*)(std::byte* const* arrays, const std::int32_t* uniforms,
                           std::byte* scratch, ir::FaultRecord* fault,
                           const std::atomic<bool>* stop, int x, int y, int z);
inline constexpr const char* kLlvmEntry = "cellwise_group";
/// LLVM warns if a kernel needs more stack. This is half the stack of a oneTBB thread.
inline constexpr int kMaxStackBytes = 2 << 20;

/// The scratch memory that the shared buffers among the program's first `buffers` need.
std::size_t scratch_bytes(const ir::Function& program, std::size_t buffers);

/// LLVM 19's assembly language, for a scheduled program whose vectors are explicit.
std::string print_llvm(const ir::Function& program, const ir::Target& target);

}  // namespace cellwise::codegen
