#include "passes/math/toolkit.hpp"

#include <iterator>

#include "ir/uniforms.hpp"

namespace cellwise::passes::math {
namespace {

/// Floats near this are one apart, so adding it rounds to a whole number.
constexpr float kRounder = 0x1.8p23F;

/// Whether `x` is already a result of `opaque`.
bool is_opaque(Expr x) {
  const ir::Function& function = x.builder().function();
  if (function[x].op != Op::Bitcast) return false;
  const ir::Inst& word = function[function[x].operands[0]];
  if (word.op != Op::Add) return false;
  const ir::Inst& wide = function[word.operands[1]];
  const ir::Inst& mask = wide.op == Op::Extend ? function[wide.operands[0]] : wide;
  return mask.op == Op::Uniform && mask.slot() == ir::slot::kZero;
}

}  // namespace

Expr Machine::opaque(Expr x) const {
  if (!target.relaxes_floats || is_opaque(x)) return x;
  // It adds an unknown zero. Exclusive ORs would cancel where a driver sees two in a row, and the
  // OR of `Builder::hidden` is kept for comparisons, which must differ from this; see `compare`.
  const Expr word = bits(x);
  return from_bits(word + x.builder().widened(x.builder().uniform(ir::slot::kZero), word.type()));
}

Expr Machine::is_nan(Expr x) const {
  return target.relaxes_floats ? magnitude(x) > bits(kInfinity) : x.apply(Op::IsNan);
}

Expr polynomial(Expr x, std::initializer_list<float> coefficients) {
  auto next = std::rbegin(coefficients);
  Expr sum = x.like(*next);
  while (++next != std::rend(coefficients)) sum = mul_add(sum, x, *next);
  return sum;
}

Expr odd_polynomial(Expr x, std::initializer_list<float> coefficients) {
  const Expr square = x * x;
  return mul_add(polynomial(square, coefficients), square * x, x);
}

std::optional<float> literal(Expr x) {
  const ir::Inst& inst = x.builder().function()[x];
  if (inst.op != Op::Constant || inst.type != ir::kFloat32) return std::nullopt;
  return inst.float32();
}

Nearest::Nearest(const Machine& machine, Expr x, float factor, int offset)
    : word(bits(machine.opaque(mul_add(x, factor, kRounder + offset)))),
      value(machine.opaque(from_bits(word) - (kRounder + offset))) {}

}  // namespace cellwise::passes::math
