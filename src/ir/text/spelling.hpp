#pragma once

// The words that the printer writes and the parser reads.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::ir::text {

// Each is in the order of its enum, or of the axes.
/// The first of each of these two is left out.
inline constexpr std::array<std::string_view, 5> kUseWords{"", "slice", "sum", "min", "max"};
inline constexpr std::array<std::string_view, 3> kAddressingWords{"", "strided", "long_strided"};
inline constexpr std::array<std::string_view, kAxes> kAxisWords{"x", "y", "z", "part"};
inline constexpr std::array<std::string_view, 4> kBoundaryWords{"zero", "clamp", "wrap", "flat"};
inline constexpr std::array<std::string_view, 6> kRoleWords{"input",   "output", "shared",
                                                            "scratch", "tiles",  "fragment"};

std::string_view word_for(MathMode mode);

/// In quotation marks, with escapes.
std::string quoted(std::string_view text);

bool is_identifier(std::string_view name);

/// What the code calls each parameter: its name, or `#3` for the third if its name is no identifier
/// or could be mistaken for something else.
std::vector<std::string> parameter_labels(const Declarations& function);

/// What it calls each uniform, such as `size.x` or `image.extent0`.
std::vector<std::string> slot_labels(const Declarations& function);

}  // namespace cellwise::ir::text
