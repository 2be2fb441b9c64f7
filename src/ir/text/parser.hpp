#pragma once

#include <string_view>

#include "ir/function.hpp"
#include "ir/text/scanner.hpp"

namespace cellwise::ir {

/// Reads what `print` writes. Values, variables and the like may have any names, such as `%sum`.
/// Throws a CompileError for bad syntax, and what `verify` throws for a malformed function.
Function parse(std::string_view text);

/// The same for a function that other text follows.
Function parse(text::Scanner& scanner);

namespace text {

/// The signature and the lines before the first instruction, other than those of variables.
Declarations parse_declarations(Scanner& scanner);
Type parse_type(const Scanner& scanner, std::string_view word);

}  // namespace text
}  // namespace cellwise::ir
