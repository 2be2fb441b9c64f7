#include "passes/math/fuse_shared_products.hpp"

#include <algorithm>
#include <map>

#include "ir/rewriter.hpp"

namespace cellwise::passes {

using namespace ir;

Function fuse_shared_products(const Function& function) {
  ValueMap<Block> users(function);
  walk(function, [&](Value value, const Inst& inst) {
    for (const Value operand : inst.operands) users[operand].push_back(value);
  });

  // For each sum, the product that it takes in.
  std::map<const Inst*, Value> fused;
  const auto has_room = [&](Value user) {
    const Inst& sum = function[user];
    return (sum.op == Op::Add || sum.op == Op::Sub) && !fused.contains(&sum) &&
           sum.operands[0] != sum.operands[1];
  };
  walk(function, [&](Value product, const Inst& inst) {
    if (inst.op != Op::Mul || !inst.type.is_float() || users[product].size() < 2 ||
        !std::ranges::all_of(users[product], has_room))
      return;
    for (const Value user : users[product]) fused[&function[user]] = product;
  });

  return rewrite_each(function, [&](Rewriter& to, const Inst& sum) -> std::optional<Value> {
    const auto found = fused.find(&sum);
    if (found == fused.end()) return std::nullopt;
    const bool comes_first = sum.operands[0] == found->second;
    const Inst& product = function[found->second];
    Expr factor = to.operand(product, 0);
    Expr term = to.operand(sum, comes_first ? 1 : 0);
    Expr& subtracted = comes_first ? term : factor;
    if (sum.op == Op::Sub) subtracted = -subtracted;
    return factor.apply(Op::MulAdd, to.operand(product, 1), term);
  });
}

}  // namespace cellwise::passes
