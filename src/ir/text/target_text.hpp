#pragma once

#include <string>

#include "ir/target.hpp"
#include "ir/text/scanner.hpp"

namespace cellwise::ir {

/// The nearest of those in targets.hpp, and the fields that differ from it, as in
/// `cpu vector_lanes=16 vector_registers=32`.
std::string print(const Target& target);

/// Reads up to the end of the line.
Target parse_target(text::Scanner& scanner);

}  // namespace cellwise::ir
