#pragma once

// Kernels that hold products of matrices, in many guises.

#include <ostream>
#include <string>
#include <vector>

#include "cellwise/js_kernel.hpp"
#include "support/language_cases.hpp"

namespace cellwise::testing {

struct ProductCase {
  std::string name;
  /// The body of a function of `a`, `b` and `c`, with x, y and z at hand.
  std::string body;
  Shape grid;
  std::vector<Shape> arrays;
  /// Of the largest result. With 0, every sum is exact in any order.
  double tolerance = 0;
  MathMode math = MathMode::Default;
  /// Whether the arrays hold floats of 16 bits.
  bool is_half = true;

  /// The arrays hold multiples of 1/8 from -1 to 1.
  language::Call call(const Device& device, Storage half, const std::string& schedule) const;
};

inline void PrintTo(const ProductCase& each, std::ostream* out) { *out << each.name; }

const std::vector<ProductCase>& product_cases();

}  // namespace cellwise::testing
