#pragma once

// C++'s number types in the IR, which has one Int. A narrow integer is kept extended.

#include "cellwise/trace/recorder.hpp"
#include "ir/expr.hpp"
#include "ir/interval.hpp"

namespace cellwise::trace {

using detail::Kind;

ir::Type type_of(Kind kind);
/// A Bool is passed as an Int32.
Storage storage_of(Kind kind);
Kind kind_of(Storage storage);

/// Converts as the constructors of `Traced` do.
ir::Expr convert(ir::Expr value, Kind from, Kind to);

}  // namespace cellwise::trace
