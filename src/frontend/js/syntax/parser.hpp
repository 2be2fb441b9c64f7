#pragma once

#include <deque>
#include <vector>

#include "frontend/js/syntax/tree.hpp"

namespace cellwise::js {

/// The Declarations of a file, in order, without any `export` or `module.exports =`. A function
/// that stands alone is declared too, under an empty name if it has none.
std::vector<Node*> parse(const Source& source, std::deque<Node>& nodes);

}  // namespace cellwise::js
