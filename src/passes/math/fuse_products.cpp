#include "passes/math/fuse_products.hpp"

#include <algorithm>
#include <map>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

ValueMap<Block> find_users(const Function& function) {
  ValueMap<Block> users(function);
  walk(function, [&](Value value, const Inst& inst) {
    for (const Value operand : inst.operands) users[operand].push_back(value);
  });
  return users;
}

/// Appends the numbers whose squares a value adds up. False if it is anything else.
bool find_squared(const Function& function, const ValueMap<Block>& users, Value sum, Block& found,
                  int depth = 0) {
  constexpr int kMaxDepth = 6;
  const Inst& inst = function[sum];
  if (users[sum].size() > 1 || depth == kMaxDepth) return false;
  if (inst.op == Op::Mul && inst.operands[0] == inst.operands[1]) {
    found.push_back(inst.operands[0]);
    return true;
  }
  return inst.op == Op::Add && std::ranges::all_of(inst.operands, [&](Value term) {
           return find_squared(function, users, term, found, depth + 1);
         });
}

/// No term is negative, so no order of adding them cancels any digits.
Function fuse_squares(const Function& function) {
  const ValueMap<Block> users = find_users(function);
  return rewrite_each(function, [&](Rewriter& to, const Inst& sum) -> std::optional<Value> {
    if (sum.op != Op::Add || !sum.type.is_float()) return std::nullopt;
    for (const int side : {0, 1}) {
      const Inst& start = function[sum.operands[side]];
      Block squared;
      if (start.op != Op::Constant || !(start.real() > 0) ||
          !find_squared(function, users, sum.operands[1 - side], squared))
        continue;
      Expr total = to.operand(sum, side);
      for (const Value each : squared)
        total = to.expr(to.mapped(each)).apply(Op::MulAdd, to.mapped(each), total);
      return total;
    }
    return std::nullopt;
  });
}

Function fuse_shared(const Function& function) {
  const ValueMap<Block> users = find_users(function);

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

}  // namespace

Function fuse_products(const Function& function) { return fuse_shared(fuse_squares(function)); }

}  // namespace cellwise::passes
