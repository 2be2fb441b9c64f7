#pragma once

#include <string_view>

#include "ir/form.hpp"
#include "ir/function.hpp"

namespace cellwise::ir {

/// Throws a MalformedError that names `producer` unless the function is well formed, well typed and
/// of the form that was promised. Gives its traits.
Traits verify(const Function& function, std::string_view producer, Form promised = {});

}  // namespace cellwise::ir
