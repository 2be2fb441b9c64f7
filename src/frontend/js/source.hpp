#pragma once

// The names from `common/` that the whole JavaScript front end uses.

#include "frontend/common/diagnostics.hpp"
#include "frontend/common/source.hpp"

namespace cellwise::js {

using frontend::locate;
using frontend::quote;
using frontend::refuse;
using frontend::Source;
using frontend::Span;
using frontend::suggest;

}  // namespace cellwise::js
