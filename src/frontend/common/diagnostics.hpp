#pragma once

// Error messages that show the user's line with a caret under the mistake.

#include <string>
#include <string_view>
#include <vector>

#include "frontend/common/source.hpp"

namespace cellwise::frontend {

/// The file, line and column, such as "blur.js:3:14".
std::string locate(Span span);

/// The text in quotes, on one line and shortened if it is long.
std::string quote(Span span);

/// "Did you mean 'x'?" for the nearest candidate, or `otherwise` where none is near.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates,
                    std::string otherwise);

/// Throws a CompileError that gives the place and the problem, the line with a caret, and the fix.
[[noreturn]] void refuse(Span span, std::string_view problem, std::string_view fix = {});

}  // namespace cellwise::frontend
