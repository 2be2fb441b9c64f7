#pragma once

#include <vector>

#include "ir/expr.hpp"
#include "passes/numbers/decision.hpp"

namespace cellwise::passes::numbers {

/// A Number once it is resolved. A part that its form does not keep is derived where it is needed.
struct Twin {
  Representation form = Representation::Float;
  ir::Value bits;
  ir::Value real;

  bool is_int() const { return form == Representation::Int || form == Representation::Uint; }
};

/// Emits the operations on Numbers, each by the method that was planned for it.
class TwinArithmetic {
 public:
  explicit TwinArithmetic(ir::Builder& builder) : builder_(builder) {}

  ir::Expr bits(const Twin& a);
  ir::Expr real(const Twin& a);

  Twin sum_of_parts(Representation form, const std::vector<ir::Value>& floats);
  /// Add, Sub or Mul.
  Twin arithmetic(ir::Op op, Decision decision, const Twin& a, const Twin& b);
  Twin divide(Decision decision, const Twin& a, const Twin& b);
  /// `a / b` under Floor, Ceil or Trunc.
  Twin rounded_quotient(ir::Op op, Method method, const Twin& a, const Twin& b);
  Twin remainder(Method method, const Twin& a, const Twin& b);
  /// Min or Max.
  Twin extreme(ir::Op op, Decision decision, const Twin& a, const Twin& b);
  /// Neg, Abs, Sign or a rounding.
  Twin unary(ir::Op op, Decision decision, const Twin& a);
  Twin select(Representation form, ir::Value condition, const Twin& a, const Twin& b);
  ir::Expr compare(ir::Op op, Method method, const Twin& a, const Twin& b);
  ir::Expr index(Method method, const Twin& a);

 private:
  /// Of whole numbers, with the quotient truncated.
  struct Division {
    Twin quotient;
    Twin rest;
  };

  ir::Expr expr(ir::Value value) { return {builder_, value}; }
  ir::Expr is_integral(const Twin& a);
  /// Whether the bits have not wrapped.
  ir::Expr is_in_range(const Twin& a);
  /// For numbers that are their bits alone: whether dividing those divides the numbers.
  ir::Expr can_divide(const Twin& a, const Twin& b);
  ir::Expr is_reducible(const Twin& a);
  ir::Expr can_reduce(const Twin& a, const Twin& b);
  /// The real of a whole number, from its bits and a real that is off by less than 2^30.
  ir::Expr corrected(ir::Expr low, ir::Expr estimate);
  Division reduce(const Twin& a, const Twin& b);
  /// The Int `exact` where the condition holds, and otherwise the Float `rounded`.
  Twin either(ir::Expr condition, const Twin& exact, ir::Value rounded);

  ir::Builder& builder_;
};

}  // namespace cellwise::passes::numbers
