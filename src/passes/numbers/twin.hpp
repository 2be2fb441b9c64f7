#pragma once

#include "ir/expr.hpp"
#include "passes/numbers/decision.hpp"

namespace cellwise::passes::numbers {

/// A Number once it is resolved. A part that its form does not keep is derived where it is needed.
struct Twin {
  Form form = Form::Float;
  ir::Value bits;
  ir::Value real;

  bool is_int() const { return form == Form::Int || form == Form::Uint; }
};

/// Emits the operations on Numbers, each by the method that was planned for it.
class TwinArithmetic {
 public:
  explicit TwinArithmetic(ir::Builder& builder) : builder_(builder) {}

  ir::Expr bits(const Twin& a);
  ir::Expr real(const Twin& a);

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
  Twin select(Form form, ir::Value condition, const Twin& a, const Twin& b);
  ir::Expr compare(ir::Op op, Method method, const Twin& a, const Twin& b);
  ir::Expr index(Method method, const Twin& a);

 private:
  ir::Expr expr(ir::Value value) { return {builder_, value}; }
  ir::Expr is_integral(const Twin& a);
  /// Whether the bits have not wrapped.
  ir::Expr is_in_range(const Twin& a);
  ir::Expr is_int(const Twin& a);
  /// Whether dividing the bits divides the numbers.
  ir::Expr can_divide(const Twin& a, const Twin& b);
  ir::Expr reduce(const Twin& a, ir::Expr divisor);
  /// The Int `exact` where the condition holds, and otherwise the Float `rounded`.
  Twin either(ir::Expr condition, const Twin& exact, ir::Value rounded);

  ir::Builder& builder_;
};

}  // namespace cellwise::passes::numbers
