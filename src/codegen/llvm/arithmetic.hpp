#pragma once

#include <vector>

#include "codegen/llvm/writer.hpp"
#include "ir/target.hpp"

namespace cellwise::codegen::llvm {

/// An elementwise operation that expand_math leaves for the CPU. It is total, as the IR's are, even
/// where it is marked native: inactive lanes may hold anything.
Operand write_arithmetic(Writer& out, const ir::Inst& inst, const std::vector<Operand>& operands,
                         MathMode mode, const ir::Target& target);

}  // namespace cellwise::codegen::llvm
