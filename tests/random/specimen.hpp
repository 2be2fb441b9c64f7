#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ir/function.hpp"
#include "ir/uniforms.hpp"
#include "random/dice.hpp"

namespace cellwise::testing {

using Bytes = std::vector<std::byte>;

/// A kernel and one launch of it, whose results the design fixes to the last bit.
struct Specimen {
  ir::Function cell;
  /// The same kernel, or nothing where it does what only a C++ kernel can.
  std::string javascript;
  /// No operation rounds, so doubles give the same results.
  bool is_exact = false;
  ir::Uniforms uniforms;
  /// One for each parameter; empty for scalars.
  std::vector<Bytes> inputs;
};

/// A kernel for a shader avoids what a GPU may compute differently, such as an inexact quotient.
Specimen generate_specimen(Dice& dice, bool for_shader);

}  // namespace cellwise::testing
