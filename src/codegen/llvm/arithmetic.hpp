#pragma once

#include <vector>

#include "codegen/llvm/writer.hpp"
#include "ir/target.hpp"

namespace cellwise::codegen::llvm {

/// Emits an elementwise operation that remains after expand_math and guard_arithmetic.
Operand write_arithmetic(Writer& out, const ir::Inst& inst, const std::vector<Operand>& operands,
                         MathMode mode, const ir::Target& target);

}  // namespace cellwise::codegen::llvm
