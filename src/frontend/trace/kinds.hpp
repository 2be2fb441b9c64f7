#pragma once

// Maps C++'s number types to the IR, which has only one Int. A narrower integer is kept sign- or
// zero-extended to 32 bits.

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
