#pragma once

// Atomics work on signed integers, whose sum, minimum and maximum do not depend on the order. So
// other accumulators are kept as integers while a kernel runs, and converted back afterwards.

#include <cstdint>

#include "ir/cell_builder.hpp"

namespace cellwise::passes {

enum class Encoding : std::uint8_t {
  None,
  /// For a minimum or a maximum: an integer that is ordered as the number is.
  Key,
  /// For a strict sum of floats, which takes two launches. The first finds each element's largest
  /// exponent and counts its contributions. That fixes a scale, at which the second adds each
  /// contribution as kDigits integers that cannot overflow.
  Digits,
};

inline constexpr int kDigits = 3;

Encoding encoding_of(const ir::Parameter& parameter, MathMode mode);

/// The signed integer of the same width.
constexpr Storage words_for(Storage storage) {
  return size_of(storage) == 8 ? Storage::Int64 : Storage::Int32;
}

/// An accumulator with Digits gets kDigits components for each of its own, and counts in the first
/// of them. For each, the function gains a Max accumulator of exponents and an input of scales.
/// Then comes a last Float, which is 0 in the first launch and 1 in the second. Both run the same
/// code, so they make the same contributions.
ir::Function encode_accumulators(const ir::Function& cell);

ir::Expr to_key(ir::Expr number, Storage storage, ir::Parameter::Role role);
ir::Expr from_key(ir::Expr key, Storage storage);

/// From the results of the first launch to the input of the second.
ir::Expr scale_for(ir::Expr exponent, ir::Expr count);
/// The float that the sums of the digits stand for.
ir::Expr from_digits(ir::Exprs digits, ir::Expr scale);

}  // namespace cellwise::passes
