#pragma once

// The attributes of instructions: their compile-time arguments. The table of operations says which
// kind each operation takes.

#include <variant>

#include "ir/op.hpp"

namespace cellwise::ir {
namespace attr {

struct Literal {
  Bits bits = 0;
  friend bool operator==(Literal, Literal) = default;
};

/// An index into the uniforms.
struct Slot {
  int index = 0;
  friend bool operator==(Slot, Slot) = default;
};

struct Axis {
  int index = 0;
  friend bool operator==(Axis, Axis) = default;
};

/// An axis of the user's grid, of which 0 is the innermost.
struct GridAxis {
  int index = 0;
  friend bool operator==(GridAxis, GridAxis) = default;
};

/// An integer operand is read as unsigned.
struct Unsigned {
  friend bool operator==(Unsigned, Unsigned) = default;
};

struct Variable {
  int index = 0;
  /// The index of the element is known to lie within the local array.
  bool in_range = false;
  friend bool operator==(Variable, Variable) = default;
};

/// One component of the elements of an array parameter.
struct Element {
  int parameter = 0;
  int component = 0;
  friend bool operator==(Element, Element) = default;
};

struct Access {
  int buffer = 0;
  /// With one address and several lanes, lane i lies `stride * i` further on.
  int stride = 0;
  /// A store of whole cache lines that bypasses the cache.
  bool streaming = false;
  friend bool operator==(Access, Access) = default;
};

struct Update {
  int buffer = 0;
  /// And, Or, Add, Min or Max.
  Op op = Op::Add;
  friend bool operator==(Update, Update) = default;
};

struct Lookahead {
  int buffer = 0;
  /// How far ahead to prefetch, in numbers.
  int distance = 0;
  friend bool operator==(Lookahead, Lookahead) = default;
};

/// The three buffers of a product of tiles; see matrix_unit.hpp.
struct Product {
  int sums = 0;
  int left = 0;
  int right = 0;
  /// The lines of this factor's tiles are iterations, and not cells.
  bool left_is_transposed = false;
  bool right_is_transposed = false;
  /// The product replaces the sums, where it would be added to them.
  bool overwrites = false;
  friend bool operator==(Product, Product) = default;
};

/// The operator of a reduction: Add, Min or Max.
struct Join {
  Op op = Op::Add;
  friend bool operator==(Join, Join) = default;
};

struct Lane {
  int index = 0;
  friend bool operator==(Lane, Lane) = default;
};

// These index the tables of `Declarations`.

struct Site {
  int index = 0;
  friend bool operator==(Site, Site) = default;
};

struct Callee {
  int index = 0;
  friend bool operator==(Callee, Callee) = default;
};

struct Shape {
  int index = 0;
  friend bool operator==(Shape, Shape) = default;
};

struct Pattern {
  int index = 0;
  friend bool operator==(Pattern, Pattern) = default;
};

}  // namespace attr

/// Relaxation and Unsigned are optional, and an instruction that lacks them holds the first
/// alternative. So equal instructions have equal attributes.
using Attributes =
    std::variant<std::monostate, Relaxation, attr::Unsigned, attr::Literal, attr::Slot, attr::Axis,
                 attr::Variable, attr::Element, attr::Access, attr::Update, attr::Lookahead,
                 attr::Join, attr::Lane, attr::Site, attr::Callee, attr::Shape, attr::Pattern,
                 attr::GridAxis, attr::Product>;

}  // namespace cellwise::ir
