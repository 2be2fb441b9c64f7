#pragma once

#include "ir/function.hpp"

namespace cellwise::passes::numbers {

/// Most wide literals and arguments are mere magnitudes, as in `let best = 1e12`, and floats serve
/// them best. This finds whether a function needs their low bits.
struct WideUses {
  /// One of them reaches `%`, a bit operation or a rounded quotient, or two may cancel out.
  bool need_bits = false;
  /// The sums, differences and comparisons in which two may cancel out, as in `now - start`.
  ir::ValueMap<bool> cancels;
};

WideUses find_wide_uses(const ir::Function& function);

}  // namespace cellwise::passes::numbers
