// The one table of the operations, which the builder, the verifier, the parser and the passes read.

#include <algorithm>

#include "cellwise/error.hpp"
#include "ir/attributes.hpp"
#include "ir/op.hpp"

namespace cellwise::ir {
namespace {
namespace table {

using enum TypeRule;
using Operands = std::array<TypeRule, 4>;

constexpr unsigned kArithmetic = kInts | kFloats | kAnyNumbers;
constexpr unsigned kAnyData = kBools | kArithmetic;
constexpr auto kExact = Relaxation::None;
constexpr auto kNoWrap = Relaxation::NoWrap;
constexpr auto kInDomain = Relaxation::InDomain;
constexpr auto kApproximate = Relaxation::Approximate;
constexpr auto kUnordered = Relaxation::Unordered;

/// A row of the table. Each method gives it with one more column filled in.
struct Row : OpInfo {
  template <typename Column>
  constexpr Row set(Column OpInfo::* column, Column value) const {
    Row changed = *this;
    changed.*column = value;
    return changed;
  }

  template <typename Attribute>
  constexpr Row with() const {
    return set(&OpInfo::attributes, static_cast<std::uint8_t>(Attributes(Attribute{}).index()));
  }
  constexpr Row does(Effect what) const { return set(&OpInfo::effect, what); }
  constexpr Row only_in(Level where) const { return set(&OpInfo::level, where); }
  constexpr Row scheduled() const { return only_in(Level::ScheduledProgram); }
  constexpr Row commutes() const { return set(&OpInfo::commutative, true); }
  constexpr Row costs(int instructions) const { return set(&OpInfo::cost, instructions); }
  constexpr Row relaxes(Relaxation ints, Relaxation floats = kExact) const {
    return set(&OpInfo::on_ints, ints).set(&OpInfo::on_floats, floats).with<Relaxation>();
  }
};

constexpr Row row(Family family, std::string_view name, Operands operands, TypeRule result,
                  unsigned accepts = kAnyData) {
  return {{name, family, operands, result, accepts}};
}
constexpr Row leaf(std::string_view name, TypeRule result, unsigned accepts = kAnyData) {
  return row(Family::Leaf, name, {}, result, accepts);
}
constexpr Row conversion(std::string_view name, unsigned from, TypeRule to) {
  return row(Family::Elementwise, name, {Data}, to, from);
}
constexpr Row unary(std::string_view name, unsigned accepts) {
  return conversion(name, accepts, Data);
}
constexpr Row binary(std::string_view name, unsigned accepts) {
  return row(Family::Elementwise, name, {Data, Data}, Data, accepts);
}
constexpr Row comparison(std::string_view name, unsigned accepts) {
  return row(Family::Elementwise, name, {Data, Data}, Bools, accepts);
}
constexpr Row transcendental(std::string_view name, Operands operands) {
  return row(Family::Elementwise, name, operands, Data, kFloats).costs(25);
}
constexpr Row variable(std::string_view name, Operands operands, TypeRule result) {
  return row(Family::Variable, name, operands, result)
      .with<attr::Variable>()
      .does(result == None ? Effect::Assigns : Effect::Reads);
}
constexpr Row construct(std::string_view name, Operands operands, TypeRule result = None) {
  return row(Family::Construct, name, operands, result).does(Effect::Controls);
}
constexpr Row memory(std::string_view name, Operands operands, TypeRule result) {
  return row(Family::Memory, name, operands, result, kInts | kFloats);
}
constexpr Row other(std::string_view name, Operands operands, TypeRule result,
                    unsigned accepts = kAnyData) {
  return row(Family::Other, name, operands, result, accepts);
}

constexpr OpInfo describe(Op op) {
  // clang-format off
  switch (op) {
    case Op::Constant: return leaf("constant", Data, kBools | kInts | kFloats).with<attr::Literal>().costs(0);
    case Op::Opaque: return leaf("opaque", Data, kBools | kInts | kFloats).with<attr::Literal>().scheduled();
    case Op::Uniform: return leaf("uniform", Declared).with<attr::Slot>().costs(0);
    case Op::Cell: return leaf("cell", OneInt).with<attr::Axis>().costs(0);
    case Op::GroupId: return leaf("group", OneInt).with<attr::Axis>().scheduled();
    case Op::ThreadId: return leaf("thread", OneInt).with<attr::Axis>().scheduled();

    case Op::Add: return binary("add", kArithmetic).commutes().relaxes(kNoWrap);
    case Op::Sub: return binary("sub", kArithmetic).relaxes(kNoWrap);
    case Op::Mul: return binary("mul", kArithmetic).commutes().relaxes(kNoWrap);
    case Op::Div: return binary("div", kArithmetic).relaxes(kInDomain, kApproximate).costs(5);
    case Op::Rem: return binary("rem", kArithmetic).relaxes(kInDomain).costs(8);
    case Op::Min: return binary("min", kArithmetic).commutes().relaxes(kExact, kUnordered);
    case Op::Max: return binary("max", kArithmetic).commutes().relaxes(kExact, kUnordered);
    case Op::Neg: return unary("neg", kArithmetic);
    case Op::Abs: return unary("abs", kArithmetic);

    case Op::UDiv: return binary("udiv", kInts).relaxes(kInDomain).costs(5);
    case Op::URem: return binary("urem", kInts).relaxes(kInDomain).costs(5);
    case Op::UMin: return binary("umin", kInts).commutes();
    case Op::UMax: return binary("umax", kInts).commutes();
    case Op::Shl: return binary("shl", kInts | kAnyNumbers).relaxes(kInDomain);
    case Op::Shr: return binary("shr", kInts | kAnyNumbers).relaxes(kInDomain);
    case Op::UShr: return binary("ushr", kInts).relaxes(kInDomain);
    case Op::Clz: return unary("clz", kInts);

    case Op::And: return binary("and", kInts | kBools | kAnyNumbers).commutes();
    case Op::Or: return binary("or", kInts | kBools | kAnyNumbers).commutes();
    case Op::Xor: return binary("xor", kInts | kBools | kAnyNumbers).commutes();
    case Op::Not: return unary("not", kInts | kBools | kAnyNumbers);

    case Op::Eq: return comparison("eq", kArithmetic).commutes();
    case Op::Ne: return comparison("ne", kArithmetic).commutes();
    case Op::Lt: return comparison("lt", kArithmetic);
    case Op::Le: return comparison("le", kArithmetic);
    case Op::ULt: return comparison("ult", kInts);
    case Op::ULe: return comparison("ule", kInts);
    case Op::IsNan: return conversion("is_nan", kFloats | kAnyNumbers, Bools);
    case Op::Select: return row(Family::Elementwise, "select", {Bools, Data, Data}, Data);

    case Op::Floor: return unary("floor", kFloats | kAnyNumbers);
    case Op::Ceil: return unary("ceil", kFloats | kAnyNumbers);
    case Op::Trunc: return unary("trunc", kFloats | kAnyNumbers);
    case Op::Round: return unary("round", kFloats | kAnyNumbers);
    case Op::RoundEven: return unary("round_even", kFloats);
    case Op::Sign: return unary("sign", kFloats | kAnyNumbers);
    case Op::MulAdd: return row(Family::Elementwise, "mul_add", {Data, Data, Data}, Data, kFloats);
    case Op::Fma: return row(Family::Elementwise, "fma", {Data, Data, Data}, Data, kFloats);
    case Op::Sqrt: return unary("sqrt", kFloats).relaxes(kExact, kApproximate).costs(5);
    case Op::InverseSqrt: return unary("inverse_sqrt", kFloats).relaxes(kExact, kApproximate).costs(5);
    case Op::Hypot: return transcendental("hypot", {Data, Data});
    case Op::Pow: return transcendental("pow", {Data, Data});
    case Op::Atan2: return transcendental("atan2", {Data, Data});
    case Op::Cbrt: return transcendental("cbrt", {Data});
    case Op::Exp: return transcendental("exp", {Data});
    case Op::Exp2: return transcendental("exp2", {Data}).relaxes(kExact, kApproximate);
    case Op::Expm1: return transcendental("expm1", {Data});
    case Op::Log: return transcendental("log", {Data});
    case Op::Log2: return transcendental("log2", {Data}).relaxes(kExact, kApproximate);
    case Op::Log10: return transcendental("log10", {Data});
    case Op::Log1p: return transcendental("log1p", {Data});
    case Op::Sin: return transcendental("sin", {Data}).relaxes(kExact, kApproximate);
    case Op::Cos: return transcendental("cos", {Data}).relaxes(kExact, kApproximate);
    case Op::Tan: return transcendental("tan", {Data});
    case Op::Asin: return transcendental("asin", {Data});
    case Op::Acos: return transcendental("acos", {Data});
    case Op::Atan: return transcendental("atan", {Data});
    case Op::Sinh: return transcendental("sinh", {Data});
    case Op::Cosh: return transcendental("cosh", {Data});
    case Op::Tanh: return transcendental("tanh", {Data});
    case Op::Asinh: return transcendental("asinh", {Data});
    case Op::Acosh: return transcendental("acosh", {Data});
    case Op::Atanh: return transcendental("atanh", {Data});

    case Op::IntToFloat: return conversion("int_to_float", kInts, SameWidth);
    case Op::UintToFloat: return conversion("uint_to_float", kInts, SameWidth);
    case Op::FloatToInt: return conversion("float_to_int", kFloats, SameWidth).relaxes(kExact, kInDomain);
    case Op::FloatToUint: return conversion("float_to_uint", kFloats, SameWidth).relaxes(kExact, kInDomain);
    case Op::WrapToInt: return conversion("wrap_to_int", kFloats | kAnyNumbers, Ints);
    case Op::Bitcast: return conversion("bitcast", kInts | kFloats, SameWidth);
    case Op::Extend: return conversion("extend", kInts | kFloats, Extended);
    case Op::UExtend: return conversion("uextend", kInts, Extended);
    case Op::Narrow: return conversion("narrow", kInts | kFloats, Narrowed);
    case Op::ToNumber: return conversion("to_number", kBools | kInts | kFloats, Numbers).with<attr::Unsigned>();
    case Op::SumToNumber: return row(Family::Elementwise, "sum_to_number", {Data, Data, Data}, Numbers, kFloats);
    case Op::NumberToFloat: return conversion("number_to_float", kAnyNumbers, Floats);
    case Op::NumberToDouble: return conversion("number_to_double", kAnyNumbers, Doubles);
    case Op::NumberToLong: return conversion("number_to_long", kAnyNumbers, Longs);
    case Op::NumberToIndex: return conversion("number_to_index", kAnyNumbers, Ints);

    case Op::Get: return variable("get", {}, Data).costs(0);
    case Op::Set: return variable("set", {Data}, None).costs(0);
    case Op::GetAt: return variable("get_at", {Index}, Data);
    case Op::SetAt: return variable("set_at", {Index, Data}, None);

    case Op::If: return construct("if", {OneBool});
    case Op::Scope: return construct("scope", {});
    case Op::Loop: return construct("loop", {});
    case Op::For: return construct("for", {OneInt}, OneInt);
    case Op::Exit: return other("exit", {Construct}, None).does(Effect::Controls);
    case Op::BreakIf: return other("break_if", {OneBool}, None).does(Effect::Controls);

    case Op::Fault: return other("fault", {Bools, Data, Data}, None, kInts).with<attr::Site>().does(Effect::Observable);
    case Op::Call: return other("call", {Declared}, Declared).with<attr::Callee>();
    case Op::Read: return other("read", {Declared}, Declared).with<attr::Element>().only_in(Level::CellFunction).costs(4);
    case Op::ReadBack: return other("read_back", {Declared}, Declared).with<attr::Element>().does(Effect::Reads).only_in(Level::CellFunction).costs(4);
    case Op::Write: return other("write", {Declared}, Declared).with<attr::Element>().does(Effect::Observable).only_in(Level::CellFunction).costs(4);
    case Op::Coordinate: return other("coordinate", {}, OneInt).with<attr::GridAxis>().only_in(Level::CellFunction).costs(0);
    case Op::Extent: return other("extent", {}, OneInt).with<attr::GridAxis>().only_in(Level::CellFunction).costs(0);
    case Op::Yield: return other("yield", {Declared}, None).does(Effect::Observable).only_in(Level::CellFunction);

    case Op::Cells: return construct("cells", {OneInt, OneInt, OneInt, OneInt}).with<attr::Shape>().scheduled();
    case Op::Combine: return other("combine", {Data}, Data, kInts | kFloats).with<attr::Join>().does(Effect::Reads).scheduled();
    case Op::Misguessed: return other("misguessed", {}, OneBool).does(Effect::Reads).scheduled();
    case Op::CopyIndex: return other("copy_index", {}, OneInt).with<attr::GridAxis>().does(Effect::Reads).scheduled();

    case Op::Load: return memory("load", {Address, Mask}, Data).with<attr::Access>().does(Effect::Reads);
    case Op::Store: return memory("store", {Address, Data, Mask}, None).with<attr::Access>().does(Effect::Observable);
    case Op::Atomic: return memory("atomic", {Address, Data, Mask}, None).with<attr::Update>().does(Effect::Observable);
    case Op::CompareExchange: return memory("compare_exchange", {Address, Data, Data}, Data).with<attr::Access>().does(Effect::Observable).scheduled();
    case Op::Prefetch: return memory("prefetch", {OneInt}, None).with<attr::Lookahead>().does(Effect::Hints).scheduled();

    case Op::Barrier: return other("barrier", {}, None).does(Effect::Observable).scheduled();
    case Op::Exchange: return other("exchange", {OneInt, Data}, Data, kInts | kFloats).does(Effect::Reads).scheduled();
    case Op::MultiplyTiles: return other("multiply_tiles", {OneInt, OneInt}, None).with<attr::Product>().does(Effect::Observable).scheduled();
    case Op::AwaitProducts: return other("await_products", {OneInt}, None).does(Effect::Observable).scheduled();
    case Op::AwaitStores: return other("await_stores", {OneInt}, None).does(Effect::Observable).scheduled();

    case Op::Splat: return other("splat", {Lane}, Data);
    case Op::Iota: return other("iota", {}, Data, kInts);
    case Op::Pack: return other("pack", {Declared}, Data);
    case Op::Extract: return other("extract", {Data}, Lane).with<attr::Lane>();
    case Op::Shuffle: return other("shuffle", {Data, Data}, Resized).with<attr::Pattern>();
    case Op::Any: return other("any", {Data}, OneBool, kBools);
    case Op::Reduce: return other("reduce", {Data}, Lane, kInts | kFloats).with<attr::Join>();
  }
  // clang-format on
  return {};
}

constexpr std::array<OpInfo, 256> all_rows() {
  std::array<OpInfo, 256> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = describe(static_cast<Op>(i));
  return rows;
}

constexpr bool agrees_with_case_labels(Op op) {
  switch (op) {
    case ANY_ELEMENTWISE: return describe(op).family == Family::Elementwise;
    case ANY_STRUCTURAL: return describe(op).family != Family::Elementwise;
  }
  return true;
}

static_assert([] {
  for (int i = 0; i < 256; ++i) {
    if (!agrees_with_case_labels(static_cast<Op>(i))) return false;
  }
  return true;
}());

}  // namespace table
}  // namespace

constinit const std::array<OpInfo, 256> kOpTable = table::all_rows();

bool is_transcendental(Op op) {
  switch (op) {
    case ANY_TRANSCENDENTAL: return true;
    case ANY_ARITHMETIC:
    case ANY_SIGNED_COMPARISON:
    case ANY_INTEGER_ONLY:
    case ANY_ROUNDING:
    case ANY_FLOAT_TO_INTEGER:
    case ANY_NUMBER_CONVERSION:
    case ANY_RESIZING:
    case ANY_STRUCTURAL:
    case Op::Select:
    case Op::Bitcast:
    case Op::IsNan:
    case Op::Sign:
    case Op::MulAdd:
    case Op::Fma:
    case Op::Sqrt:
    case Op::InverseSqrt: break;
  }
  return false;
}

std::string_view name_of(Relaxation relaxation) {
  switch (relaxation) {
    case Relaxation::None: break;
    case Relaxation::NoWrap: return "no_wrap";
    case Relaxation::InDomain: return "in_domain";
    case Relaxation::Guarded: return "guarded";
    case Relaxation::Approximate: return "approximate";
    case Relaxation::Unordered: return "unordered";
    case Relaxation::Speculative: return "speculative";
  }
  return {};
}

std::optional<Op> find_op(std::string_view name) {
  const auto found = std::ranges::find(kOpTable, name, &OpInfo::name);
  if (found == kOpTable.end()) return std::nullopt;
  return static_cast<Op>(found - kOpTable.begin());
}

Op op_named(std::string_view name) {
  if (const std::optional<Op> op = find_op(name)) return *op;
  throw InternalError("the IR has no operation " + std::string(name));
}

}  // namespace cellwise::ir
