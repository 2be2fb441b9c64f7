#pragma once

#include <numeric>

#include "ir/function.hpp"
#include "ir/target.hpp"

namespace cellwise::passes {

/// How an array's cells lie in its texels: in row-major order with no padding, as in any buffer. So
/// a texel may begin in the middle of a cell.
struct TexelLayout {
  TexelLayout(Element element, const ir::Target& target)
      : components(element.components),
        numbers(4 * target.texel_words / static_cast<int>(size_of(element.storage))),
        phase_step(std::gcd(numbers, components)),
        cells((components - phase_step + numbers - 1) / components + 1) {}

  bool holds_whole_cells() const { return phase_step == components; }

  int components;
  /// How many numbers one texel holds.
  int numbers;
  /// A texel begins at a component that is a multiple of this.
  int phase_step;
  /// The most cells that one texel touches.
  int cells;

  friend bool operator==(const TexelLayout&, const TexelLayout&) = default;
};

}  // namespace cellwise::passes
