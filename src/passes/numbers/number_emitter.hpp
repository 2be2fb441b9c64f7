#pragma once

#include <vector>

#include "ir/expr.hpp"
#include "passes/numbers/decision.hpp"

namespace cellwise::passes::numbers {

/// A Number as Int and Float values; see Representation. A part that it lacks is derived on demand.
struct LoweredNumber {
  Representation representation = Representation::Float;
  ir::Value bits;
  ir::Value real;

  bool is_int() const {
    return representation == Representation::Int || representation == Representation::Uint;
  }
};

/// Emits the operations on Numbers, each by the method that was planned for it.
class NumberEmitter {
 public:
  explicit NumberEmitter(ir::Builder& builder) : builder_(builder) {}

  ir::Expr bits(const LoweredNumber& a);
  ir::Expr real(const LoweredNumber& a);

  LoweredNumber sum_of_parts(Representation representation, const std::vector<ir::Value>& floats);
  /// Add, Sub or Mul.
  LoweredNumber arithmetic(ir::Op op, Decision decision, const LoweredNumber& a,
                           const LoweredNumber& b);
  LoweredNumber divide(Decision decision, const LoweredNumber& a, const LoweredNumber& b);
  /// `a / b` under Floor, Ceil or Trunc.
  LoweredNumber rounded_quotient(ir::Op op, Method method, const LoweredNumber& a,
                                 const LoweredNumber& b);
  LoweredNumber remainder(Method method, const LoweredNumber& a, const LoweredNumber& b);
  /// Min or Max.
  LoweredNumber extreme(ir::Op op, Decision decision, const LoweredNumber& a,
                        const LoweredNumber& b);
  /// Neg, Abs, Sign or a rounding.
  LoweredNumber unary(ir::Op op, Decision decision, const LoweredNumber& a);
  LoweredNumber select(Representation representation, ir::Value condition, const LoweredNumber& a,
                       const LoweredNumber& b);
  ir::Expr compare(ir::Op op, Method method, const LoweredNumber& a, const LoweredNumber& b);
  ir::Expr index(Method method, const LoweredNumber& a);

 private:
  /// The result of an integer division that truncates.
  struct Division {
    LoweredNumber quotient;
    LoweredNumber rest;
  };

  ir::Expr expr(ir::Value value) { return {builder_, value}; }
  ir::Expr is_integral(const LoweredNumber& a);
  /// Whether the bits have not wrapped.
  ir::Expr is_in_range(const LoweredNumber& a);
  /// For two Ints or Uints: whether integer division of their bits gives the right quotient.
  ir::Expr can_divide(const LoweredNumber& a, const LoweredNumber& b);
  ir::Expr is_reducible(const LoweredNumber& a);
  ir::Expr can_reduce(const LoweredNumber& a, const LoweredNumber& b);
  /// Recomputes an integer's real from its bits and an estimate that is off by less than 2^30.
  ir::Expr corrected(ir::Expr low, ir::Expr estimate);
  Division reduce(const LoweredNumber& a, const LoweredNumber& b);
  /// The Int `exact` where the condition holds, and otherwise the Float `rounded`.
  LoweredNumber either(ir::Expr condition, const LoweredNumber& exact, ir::Value rounded);

  ir::Builder& builder_;
};

}  // namespace cellwise::passes::numbers
