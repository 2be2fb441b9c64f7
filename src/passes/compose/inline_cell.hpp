#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"

namespace cellwise::passes {

/// Appends the code of `cell`, which has no Fault or Call, and gives what it yields.
/// `outside` is asked for each Uniform, Cell and Read, whose operands are then values of `to`.
std::vector<ir::Value> inline_cell(ir::Builder& to, const ir::Function& cell,
                                   const std::function<ir::Value(ir::Inst)>& outside);

}  // namespace cellwise::passes
