#pragma once

#include <cstdint>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// A constant plus multiples of other values, in wrapping arithmetic.
struct Linear {
  struct Term {
    ir::Value atom;
    std::int32_t factor = 1;
  };

  /// In order of their atoms, none with a factor of zero.
  std::vector<Term> terms;
  std::int32_t constant = 0;

  static Linear of(ir::Value atom) { return {{{atom}}}; }

  /// Adds `factor` times `other`.
  Linear& add(const Linear& other, std::int32_t factor = 1);
};

}  // namespace cellwise::passes
