#pragma once

#include "codegen/ptx/writer.hpp"

namespace cellwise::codegen::ptx {

/// Selects the instructions for an elementwise operation.
Register write_arithmetic(Writer& out, const ir::Function& program, const ir::Inst& inst,
                          const Registers& operands);

}  // namespace cellwise::codegen::ptx
