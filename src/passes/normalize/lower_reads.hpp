#pragma once

#include <vector>

#include "ir/rewriter.hpp"

namespace cellwise::passes {

/// Where a Read falls under its array's boundary rule.
struct Place {
  /// In row-major order.
  ir::Expr position;
  /// If not, the Read gives zero.
  ir::Expr inside;
  std::vector<ir::Expr> indices;
};

Place locate(ir::Rewriter& to, const ir::Inst& read, const ir::Parameter& array);

/// Spells out each Read as an address, its boundary rule and a Load.
ir::Function lower_reads(const ir::Function& function);

}  // namespace cellwise::passes
