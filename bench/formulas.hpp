#pragma once

// What each kernel should give, worked out in double precision with no help from Cellwise.

#include <optional>

#include "case.hpp"

namespace cellwise::bench {

struct Expected {
  double value = 0;
  /// What rounding to float32, in any order, can account for.
  double tolerance = 0;
};

/// An argument. With fewer indices than it has axes, the first counts through all that are left.
struct Operand {
  const void* numbers = nullptr;
  int width = 0;
  int height = 0;
  int depth = 0;

  double operator()(int x) const { return static_cast<const float*>(numbers)[x]; }
  double operator()(int y, int x) const { return (*this)(y * width + x); }
  double operator()(int z, int y, int x) const { return (*this)(z * height + y, x); }
  /// With zeros outside.
  double padded(int z, int y, int x) const {
    const bool inside = z >= 0 && y >= 0 && x >= 0 && z < depth && y < height && x < width;
    return inside ? (*this)(z, y, x) : 0;
  }
  /// Of an argument that holds indices.
  int index(int x) const { return static_cast<const int*>(numbers)[x]; }
};

/// One number of the output, and all that it depends on.
struct Query {
  int x = 0;
  int y = 0;
  int z = 0;
  int component = 0;
  int width = 0;
  int height = 0;
  int depth = 0;
  /// The constant `n`.
  int n = 0;
  /// The arguments.
  Operand a;
  Operand b;
  Operand c;
  Operand d;
};

struct Formula {
  Expected (*evaluate)(const Query&) = nullptr;
  /// About how many rounds of a loop one cell takes, where the constant `n` does not say.
  int rounds = 1;
  /// Where given, it takes that many for each index along this axis of the first argument.
  std::optional<std::size_t> along{};
  int components = 1;
  /// The share of cells that may be wrong, where one rounding can change the result wholly.
  double allowance = 0;
  /// How much further off a peer may be, where libraries round more than a sum does.
  double peer_slack = 0;
  /// Peers are not checked this near the edge, since they may pad only the input with zeros, where
  /// a pipeline pads the result of every step.
  int margin = 0;
};

const Formula& formula_of(const Case& subject);

/// Rounds of the innermost loop in the whole grid.
double work_of(const Case& subject);

}  // namespace cellwise::bench
