#pragma once

// What each kernel should give, worked out in double precision with no help from Cellwise.

#include "case.hpp"

namespace cellwise::bench {

struct Expected {
  double value = 0;
  /// What rounding to float32, in any order, can account for.
  double tolerance = 0;
};

struct Matrix {
  const float* values = nullptr;
  int width = 0;

  double operator()(int y, int x) const { return values[static_cast<std::size_t>(y) * width + x]; }
  double operator()(int x) const { return values[x]; }
};

/// One number of the output, and all that it depends on.
struct Query {
  int x = 0;
  int y = 0;
  int component = 0;
  int width = 0;
  int height = 0;
  /// The constant `n`.
  int n = 0;
  /// The first two arguments.
  Matrix a;
  Matrix b;
};

struct Formula {
  Expected (*evaluate)(const Query&) = nullptr;
  /// About how many rounds of a loop one cell takes, where the constant `n` does not say.
  int rounds = 1;
  int components = 1;
  /// The share of cells that may be wrong, where one rounding can change the result wholly.
  double allowance = 0;
};

const Formula& formula_of(const Case& subject);

/// Rounds of the innermost loop in the whole grid.
double work_of(const Case& subject);

}  // namespace cellwise::bench
