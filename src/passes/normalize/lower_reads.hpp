#pragma once

#include "ir/function.hpp"

namespace cellwise::passes {

/// Spells out each Read as an address, its boundary rule and a Load.
ir::Function lower_reads(const ir::Function& function);

}  // namespace cellwise::passes
