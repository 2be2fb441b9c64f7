#include "passes/simplify/folder.hpp"

#include <algorithm>

#include "ir/builder.hpp"
#include "ir/evaluate.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"

namespace cellwise::passes {

using namespace ir;

namespace {

/// The vector whose lanes a Pack only puts together again, or an empty value.
Value vector_taken_apart(const Function& function, const Inst& pack) {
  Value vector;
  for (int lane = 0; const Value each : pack.operands) {
    const Inst& part = function[each];
    if (part.op != Op::Extract || part.lane() != lane++ || (vector && part.operands[0] != vector))
      return {};
    vector = part.operands[0];
  }
  return function[vector].type == pack.type ? vector : Value{};
}

}  // namespace

Value Folder::constant(Type type, std::int64_t bits) {
  return record(numbering_.place({Op::Constant, type, {}, attr::Literal{bits}}));
}

Value Folder::record(Value value) {
  if (value.index < std::ssize(facts_)) return value;
  const Inst& inst = function_[value];
  const std::optional<std::int32_t> known = constant_of(function_, value);
  facts_.push_back({wrapped(exact_range(function_, inst, numbering_.cells(), assumed_,
                                        [&](Value operand) { return range(operand); })),
                    known ? Linear{{}, *known} : Linear::of(value)});
  return value;
}

Value Folder::place(Inst inst) {
  const Value value = record(numbering_.place(std::move(inst)));
  return range(value).is_point() ? constant(function_[value].type, range(value).low) : value;
}

Value Folder::fold(Op op, std::vector<Value> operands) {
  const Type type = result_type(function_, op, operands);
  return fold({.op = op, .type = type, .operands = std::move(operands)});
}

Value Folder::fold(Inst inst) {
  std::vector<Value>& operands = inst.operands;
  if (info(inst.op).commutative) {
    const auto rank = [&](Value value) {
      return std::pair(function_[value].op == Op::Constant, value);
    };
    if (rank(operands[1]) < rank(operands[0])) std::swap(operands[0], operands[1]);
  }
  if (const Value folded = fold_constants(inst)) return folded;

  Value simpler;
  if (inst.op == Op::Select) {
    simpler = fold_select(inst);
  } else if (inst.op == Op::Load) {
    simpler = fold_entry(inst);
  } else if (inst.op == Op::Extract && function_[operands[0]].op == Op::Pack) {
    simpler = function_[operands[0]].operands[inst.lane()];
  } else if (inst.op == Op::Pack) {
    simpler = vector_taken_apart(function_, inst);
  } else if (is_elementwise(inst.op)) {
    const Type operand = function_[operands[0]].type;
    if (operand.scalar == Scalar::Bool) simpler = fold_logic(inst);
    if (operand == kInt32) simpler = fold_integer(inst);
    if (operand == kFloat32) simpler = fold_conversion(inst);
  }
  return simpler ? simpler : place(std::move(inst));
}

Value Folder::fold_constants(const Inst& inst) {
  // MulAdd is not folded, since only the target knows whether it is fused.
  const bool computable = is_elementwise(inst.op) && inst.op != Op::MulAdd;
  if (!computable && inst.op != Op::Splat && inst.op != Op::Any) return {};
  std::array<Bits, 3> bits{};
  for (std::size_t i = 0; i < inst.operands.size(); ++i) {
    const Inst& operand = function_[inst.operands[i]];
    if (operand.op != Op::Constant) return {};
    bits[i] = operand.bits();
  }
  if (!computable) return constant(inst.type, bits[0]);
  const Scalar operand = function_[inst.operands.back()].type.scalar;
  return constant(inst.type, evaluate(inst.op, operand, bits[0], bits[1], bits[2]));
}

Value Folder::fold_entry(const Inst& load) {
  const auto* table = table_of(function_, load);
  const auto address = constant_of(function_, load.operands[0]);
  if (table == nullptr || !address || *address < 0 || *address >= std::ssize(*table)) return {};
  const Value entry = constant(load.type, (*table)[*address]);
  const Value mask = mask_of(load);
  if (!mask) return entry;
  if (function_[mask].type.lanes != load.type.lanes) return {};
  return fold(Op::Select, {mask, entry, constant(load.type, 0)});
}

Value Folder::negated(Value condition) const {
  return function_[condition].op == Op::Not ? function_[condition].operands[0] : Value{};
}

bool Folder::excludes(Value both, Value other) const {
  return both && function_[both].op == Op::And &&
         std::ranges::any_of(function_[both].operands, [&](Value part) {
           return negated(part) == other || negated(other) == part;
         });
}

Value Folder::fold_logic(const Inst& inst) {
  const Value a = inst.operands[0];
  if (inst.op == Op::Not) {
    const Inst& test = function_[a];
    if (test.op == Op::Not) return test.operands[0];
    if (test.op != Op::Lt && test.op != Op::Le) return {};
    if (function_[test.operands[0]].type.scalar != Scalar::Int32) return {};
    return fold(test.op == Op::Lt ? Op::Le : Op::Lt, {test.operands[1], test.operands[0]});
  }
  const Value b = inst.operands[1];
  if (a == b) return inst.op == Op::Xor ? constant(inst.type, 0) : a;
  // A cell that has left a loop at one break has also left it by the next.
  if (inst.op == Op::And && excludes(negated(a), b)) return b;
  if (inst.op == Op::And && excludes(negated(b), a)) return a;
  const auto known = constant_of(function_, b);
  if (!known) return {};
  if (inst.op == Op::Xor) return *known != 0 ? fold(Op::Not, {a}) : a;
  return (*known != 0) == (inst.op == Op::And) ? a : b;
}

Value Folder::fold_select(const Inst& inst) {
  const Value condition = inst.operands[0];
  const Value a = inst.operands[1];
  const Value b = inst.operands[2];
  if (a == b) return a;
  if (const auto known = constant_of(function_, condition)) return *known != 0 ? a : b;
  if (function_[condition].op == Op::Not) {
    return fold(Op::Select, {function_[condition].operands[0], b, a});
  }
  // An early return leaves nested selects on the same condition.
  const auto repeats = [&](Value arm) {
    return function_[arm].op == Op::Select && function_[arm].operands[0] == condition;
  };
  if (repeats(a)) return fold(Op::Select, {condition, function_[a].operands[1], b});
  if (repeats(b)) return fold(Op::Select, {condition, a, function_[b].operands[2]});
  // (!p & q) ? a : (p ? x : y) needs no logic as p ? x : (q ? a : y).
  if (function_[condition].op == Op::And && function_[b].op == Op::Select) {
    const std::vector<Value>& parts = function_[condition].operands;
    const std::vector<Value>& inner = function_[b].operands;
    for (const int side : {0, 1}) {
      if (negated(parts[side]) != inner[0]) continue;
      return fold(Op::Select,
                  {inner[0], inner[1], fold(Op::Select, {parts[1 - side], a, inner[2]})});
    }
  }
  if (inst.type.scalar != Scalar::Bool) return {};
  if (a == condition || constant_of(function_, a) == 1) return fold(Op::Or, {condition, b});
  if (b == condition || constant_of(function_, b) == 0) return fold(Op::And, {condition, a});
  if (constant_of(function_, a) == 0) return fold(Op::And, {fold(Op::Not, {condition}), b});
  if (constant_of(function_, b) == 1) return fold(Op::Or, {fold(Op::Not, {condition}), a});
  return {};
}

/// Folds a round trip from Int to Float and back.
Value Folder::fold_conversion(const Inst& inst) {
  const Inst& operand = function_[inst.operands[0]];
  if (operand.op != Op::IntToFloat) return {};
  constexpr Interval kExactInFloat{-(1 << 24), 1 << 24};
  const Op op = inst.op;
  if (op == Op::Floor || op == Op::Ceil || op == Op::Trunc || op == Op::Round) {
    return inst.operands[0];
  }
  if (op == Op::IsNan) return constant(kBool, 0);
  const bool converts_back = op == Op::FloatToInt || op == Op::WrapToInt;
  const Value whole = operand.operands[0];
  return converts_back && kExactInFloat.contains(range(whole)) ? whole : Value{};
}

}  // namespace cellwise::passes
