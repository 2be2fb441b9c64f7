#pragma once

// Overloaded operators that emit IR, so that a pass can write `a * b + 1`. C++ may evaluate the two
// sides of `f(a) + g(b)` in either order, which only reorders pure instructions.

#include <cstdint>

#include "ir/builder.hpp"

namespace cellwise::ir {

class Expr {
 public:
  Expr(Builder& builder, Value value) : builder_(&builder), value_(value) {}

  operator Value() const { return value_; }  // NOLINT(google-explicit-constructor)
  Builder& builder() const { return *builder_; }
  Type type() const { return builder_->type(value_); }

  /// Another value of the same function. A literal takes this expression's type.
  Expr like(Value value) const { return {*builder_, value}; }
  Expr like(float literal) const {
    return type().scalar == Scalar::Float64 ? like(double{literal})
                                            : spread(builder_->real(literal));
  }
  Expr like(std::int32_t literal) const {
    if (type().is_float()) return like(static_cast<float>(literal));
    return type().scalar == Scalar::Int64 ? like(std::int64_t{literal})
                                          : spread(builder_->integer(literal));
  }
  /// A float of this expression's type, which keeps all the digits that that has.
  Expr float_like(double number) const {
    return type().scalar == Scalar::Float64 ? like(number) : like(static_cast<float>(number));
  }
  /// These keep their own type.
  Expr like(double literal) const { return spread(builder_->real64(literal)); }
  Expr like(std::int64_t literal) const { return spread(builder_->constant(kInt64, literal)); }

  template <typename... Rest>
  Expr apply(Op op, const Rest&... rest) const {
    return like(builder_->op(op, {value_, like(rest)...}));
  }

  // The same with a Relaxation.
  Expr in_domain(Op op, const auto&... rest) const {
    return relaxed(Relaxation::InDomain, op, rest...);
  }
  Expr approximate(Op op, const auto&... rest) const {
    return relaxed(Relaxation::Approximate, op, rest...);
  }
  Expr relaxed(Relaxation relaxation, Op op, const auto&... rest) const {
    return like(builder_->op(op, {value_, like(rest)...}, relaxation));
  }

 private:
  /// Splats a new constant to this expression's number of lanes.
  Expr spread(Value constant) const {
    builder_->function()[constant].type.lanes = type().lanes;
    return like(constant);
  }

  Builder* builder_;
  Value value_;
};

inline Expr operator-(Expr a) { return a.apply(Op::Neg); }
inline Expr operator!(Expr a) { return a.apply(Op::Not); }
inline Expr operator~(Expr a) { return a.apply(Op::Not); }

Expr operator+(Expr a, const auto& b) { return a.apply(Op::Add, b); }
Expr operator-(Expr a, const auto& b) { return a.apply(Op::Sub, b); }
Expr operator*(Expr a, const auto& b) { return a.apply(Op::Mul, b); }
Expr operator/(Expr a, const auto& b) { return a.apply(Op::Div, b); }
Expr operator%(Expr a, const auto& b) { return a.apply(Op::Rem, b); }
Expr operator&(Expr a, const auto& b) { return a.apply(Op::And, b); }
Expr operator|(Expr a, const auto& b) { return a.apply(Op::Or, b); }
Expr operator^(Expr a, const auto& b) { return a.apply(Op::Xor, b); }
Expr operator<<(Expr a, const auto& b) { return a.apply(Op::Shl, b); }
Expr operator>>(Expr a, const auto& b) { return a.apply(Op::Shr, b); }
Expr operator<(Expr a, const auto& b) { return a.apply(Op::Lt, b); }
Expr operator<=(Expr a, const auto& b) { return a.apply(Op::Le, b); }
Expr operator>(Expr a, const auto& b) { return a.like(b).apply(Op::Lt, a); }
Expr operator>=(Expr a, const auto& b) { return a.like(b).apply(Op::Le, a); }

Expr equal(Expr a, const auto& b) { return a.apply(Op::Eq, b); }
Expr min(Expr a, const auto& b) { return a.apply(Op::Min, b); }
Expr max(Expr a, const auto& b) { return a.apply(Op::Max, b); }

Expr select(Expr condition, Expr if_true, const auto& if_false) {
  return condition.apply(Op::Select, if_true, if_true.like(if_false));
}

}  // namespace cellwise::ir
