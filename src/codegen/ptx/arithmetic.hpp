#pragma once

#include "codegen/ptx/writer.hpp"

namespace cellwise::codegen::ptx {

/// Selects the instructions for an elementwise operation. `last` is its last operand.
Register write_arithmetic(Writer& out, const ir::Inst& inst, const ir::Inst& last,
                          const Registers& operands, MathMode mode);

}  // namespace cellwise::codegen::ptx
