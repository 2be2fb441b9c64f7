#include "ir/op.hpp"

#include <array>
#include <cstddef>

namespace cellwise::ir {
namespace {

constexpr unsigned kOnNumeric = kOnInt | kOnFloat | kOnNumber;

constexpr OpInfo special(std::string_view name) { return {.name = name}; }

constexpr OpInfo impure(std::string_view name) { return {.name = name, .pure = false}; }

constexpr OpInfo same(std::string_view name, int arity, unsigned accepts) {
  return {name, Typing::Same, arity, accepts};
}

constexpr OpInfo commutative(OpInfo op) {
  op.commutative = true;
  return op;
}

constexpr OpInfo describe(Op op) {
  switch (op) {
    case Op::Constant: return special("constant");
    case Op::Uniform: return special("uniform");
    case Op::Cell: return special("cell");
    case Op::Add: return commutative(same("add", 2, kOnNumeric));
    case Op::Mul: return commutative(same("mul", 2, kOnNumeric));
    case Op::Min: return commutative(same("min", 2, kOnNumeric));
    case Op::Max: return commutative(same("max", 2, kOnNumeric));
    case Op::Sub: return same("sub", 2, kOnNumeric);
    case Op::Div: return same("div", 2, kOnNumeric);
    case Op::Rem: return same("rem", 2, kOnNumeric);
    case Op::Neg: return same("neg", 1, kOnNumeric);
    case Op::Abs: return same("abs", 1, kOnNumeric);
    case Op::UMin: return commutative(same("umin", 2, kOnInt));
    case Op::UMax: return commutative(same("umax", 2, kOnInt));
    case Op::UDiv: return same("udiv", 2, kOnInt);
    case Op::URem: return same("urem", 2, kOnInt);
    case Op::Shl: return same("shl", 2, kOnInt);
    case Op::Shr: return same("shr", 2, kOnInt);
    case Op::UShr: return same("ushr", 2, kOnInt);
    case Op::Clz: return same("clz", 1, kOnInt);
    case Op::And: return commutative(same("and", 2, kOnInt | kOnBool));
    case Op::Or: return commutative(same("or", 2, kOnInt | kOnBool));
    case Op::Xor: return commutative(same("xor", 2, kOnInt | kOnBool));
    case Op::Not: return same("not", 1, kOnInt | kOnBool);
    case Op::Eq: return commutative({"eq", Typing::Predicate, 2, kOnNumeric});
    case Op::Ne: return commutative({"ne", Typing::Predicate, 2, kOnNumeric});
    case Op::Lt: return {"lt", Typing::Predicate, 2, kOnNumeric};
    case Op::Le: return {"le", Typing::Predicate, 2, kOnNumeric};
    case Op::ULt: return {"ult", Typing::Predicate, 2, kOnInt};
    case Op::ULe: return {"ule", Typing::Predicate, 2, kOnInt};
    case Op::IsNan: return {"is_nan", Typing::Predicate, 1, kOnFloat | kOnNumber};
    case Op::Select: return special("select");
    case Op::Floor: return same("floor", 1, kOnFloat | kOnNumber);
    case Op::Ceil: return same("ceil", 1, kOnFloat | kOnNumber);
    case Op::Trunc: return same("trunc", 1, kOnFloat | kOnNumber);
    case Op::Round: return same("round", 1, kOnFloat | kOnNumber);
    case Op::Sign: return same("sign", 1, kOnFloat | kOnNumber);
    case Op::MulAdd: return same("mul_add", 3, kOnFloat);
    case Op::Hypot: return same("hypot", 2, kOnFloat);
    case Op::Pow: return same("pow", 2, kOnFloat);
    case Op::Atan2: return same("atan2", 2, kOnFloat);
    case Op::RoundEven: return same("round_even", 1, kOnFloat);
    case Op::Sqrt: return same("sqrt", 1, kOnFloat);
    case Op::InverseSqrt: return same("inverse_sqrt", 1, kOnFloat);
    case Op::Cbrt: return same("cbrt", 1, kOnFloat);
    case Op::Exp: return same("exp", 1, kOnFloat);
    case Op::Exp2: return same("exp2", 1, kOnFloat);
    case Op::Expm1: return same("expm1", 1, kOnFloat);
    case Op::Log: return same("log", 1, kOnFloat);
    case Op::Log2: return same("log2", 1, kOnFloat);
    case Op::Log10: return same("log10", 1, kOnFloat);
    case Op::Log1p: return same("log1p", 1, kOnFloat);
    case Op::Sin: return same("sin", 1, kOnFloat);
    case Op::Cos: return same("cos", 1, kOnFloat);
    case Op::Tan: return same("tan", 1, kOnFloat);
    case Op::Asin: return same("asin", 1, kOnFloat);
    case Op::Acos: return same("acos", 1, kOnFloat);
    case Op::Atan: return same("atan", 1, kOnFloat);
    case Op::Sinh: return same("sinh", 1, kOnFloat);
    case Op::Cosh: return same("cosh", 1, kOnFloat);
    case Op::Tanh: return same("tanh", 1, kOnFloat);
    case Op::Asinh: return same("asinh", 1, kOnFloat);
    case Op::Acosh: return same("acosh", 1, kOnFloat);
    case Op::Atanh: return same("atanh", 1, kOnFloat);
    case Op::IntToFloat: return {"int_to_float", Typing::ToFloat, 1, kOnInt};
    case Op::UintToFloat: return {"uint_to_float", Typing::ToFloat, 1, kOnInt};
    case Op::FloatToInt: return {"float_to_int", Typing::ToInt, 1, kOnFloat};
    case Op::FloatToUint: return {"float_to_uint", Typing::ToInt, 1, kOnFloat};
    case Op::WrapToInt: return {"wrap_to_int", Typing::ToInt, 1, kOnFloat | kOnNumber};
    case Op::Bitcast: return special("bitcast");
    case Op::ToNumber: return {"to_number", Typing::ToNumber, 1, kOnBool | kOnInt | kOnFloat};
    case Op::SumToNumber: return {"sum_to_number", Typing::ToNumber, 3, kOnFloat};
    case Op::NumberToFloat: return {"number_to_float", Typing::ToFloat, 1, kOnNumber};
    case Op::NumberToIndex: return {"number_to_index", Typing::ToInt, 1, kOnNumber};
    case Op::Get: return impure("get");
    case Op::Set: return impure("set");
    case Op::GetAt: return impure("get_at");
    case Op::SetAt: return impure("set_at");
    case Op::If: return impure("if");
    case Op::Scope: return impure("scope");
    case Op::Loop: return impure("loop");
    case Op::For: return impure("for");
    case Op::Exit: return impure("exit");
    case Op::BreakIf: return impure("break_if");
    case Op::Fault: return impure("fault");
    case Op::Call: return special("call");
    case Op::Read: return special("read");
    case Op::Yield: return impure("yield");
    case Op::GroupId: return special("group_id");
    case Op::ThreadId: return special("thread_id");
    case Op::Cells: return impure("cells");
    case Op::Misguessed: return impure("misguessed");
    case Op::Combine: return impure("combine");
    case Op::Load: return impure("load");
    case Op::Store: return impure("store");
    case Op::Atomic: return impure("atomic");
    case Op::Prefetch: return impure("prefetch");
    case Op::Barrier: return impure("barrier");
    case Op::Splat: return special("splat");
    case Op::Iota: return special("iota");
    case Op::Pack: return special("pack");
    case Op::Extract: return special("extract");
    case Op::Shuffle: return special("shuffle");
    case Op::Any: return special("any");
    case Op::Reduce: return special("reduce");
  }
  return {};
}

constexpr auto kTable = [] {
  std::array<OpInfo, 256> table{};
  for (std::size_t i = 0; i < table.size(); ++i) table[i] = describe(static_cast<Op>(i));
  return table;
}();

}  // namespace

const OpInfo& info(Op op) { return kTable[static_cast<std::size_t>(op)]; }

}  // namespace cellwise::ir
