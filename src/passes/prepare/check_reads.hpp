#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// The option `checked`: a read that its boundary rule would answer with zero is a fault instead,
/// and so is an access outside a local array.
ir::Function check_reads(const ir::Function& cell);

}  // namespace cellwise::passes
