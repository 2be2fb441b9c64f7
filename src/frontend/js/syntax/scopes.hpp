#pragma once

#include <vector>

#include "frontend/js/syntax/tree.hpp"

namespace cellwise::js {

/// Links each Name to its Symbol, by JavaScript's rules for blocks, hoisting and shadowing. The
/// files share one top level, where a later file's declaration hides an earlier one's.
void resolve_names(Program& program, const std::vector<std::vector<Node*>>& files);

}  // namespace cellwise::js
