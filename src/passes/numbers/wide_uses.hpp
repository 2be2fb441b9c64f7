#pragma once

#include "ir/function.hpp"

namespace cellwise::passes::numbers {

/// A wide number is an integer that is too large for a float to hold exactly. Most are only
/// magnitudes, as in `let best = 1e12`, and a float is enough. This finds whether a function needs
/// their low bits too.
struct WideUses {
  /// One of them reaches `%`, a bit operation or a rounded quotient, or two may cancel out.
  bool need_bits = false;
  /// The sums, differences and comparisons in which two may cancel out, as in `now - start`.
  ir::ValueMap<bool> cancels;
};

WideUses find_wide_uses(const ir::Function& function);

}  // namespace cellwise::passes::numbers
