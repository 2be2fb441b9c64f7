#pragma once

// Complex arithmetic in the IR, for the Fourier transform.

#include <vector>

#include "ir/cell_builder.hpp"

namespace cellwise::algorithms {

struct Complex {
  ir::Expr real;
  ir::Expr imaginary;

  /// From an array's element, which may be real.
  static Complex of(const ir::Exprs& element) {
    return {element[0], element.size() > 1 ? element[1] : element[0].like(0)};
  }

  ir::Exprs components() const { return {real, imaginary}; }
};

inline Complex operator+(Complex a, Complex b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
inline Complex operator-(Complex a, Complex b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
inline Complex operator*(Complex a, ir::Expr scale) {
  return {a.real * scale, a.imaginary * scale};
}
inline Complex operator*(Complex a, Complex b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

/// e^(-2 pi i k / n), for Ints with 0 <= k < n <= 2^28.
Complex root_of_unity(ir::Expr k, ir::Expr n, Storage storage);

/// The forward transform of a few numbers, written out.
std::vector<Complex> small_transform(const std::vector<Complex>& numbers);

int least_factor(int number);

}  // namespace cellwise::algorithms
