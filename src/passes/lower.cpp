#include "passes/lower.hpp"

#include "cellwise/error.hpp"

namespace cellwise::passes {

Lowered lower(const ir::Function& cell, const Assumptions& /*assumed*/, const ir::Target& target,
              std::string_view /*schedule*/) {
  if (target.kind != ir::Target::Kind::Interpreter)
    throw InternalError("no schedule for this target");
  return {.program = cell, .explanation = "The interpreter computes one cell at a time.\n"};
}

}  // namespace cellwise::passes
