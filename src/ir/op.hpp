#pragma once

// The operations. op_table.cpp gives the operands, types, attributes and effects of each.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/type.hpp"

namespace cellwise::ir {

/// Every operation is total: no operand makes it trap or leaves its result undefined. Their order
/// here means nothing. The comments give the operands in parentheses and the bodies in braces.
enum class Op : std::uint8_t {
  // clang-format off
  Constant,  ///< The same in every lane.
  Opaque,    ///< A constant, in a form that the driver's compiler cannot evaluate.
  Uniform,   ///< A word of the launch; see uniforms.hpp.
  Cell,      ///< The cell's coordinate along an axis, of which 0 is x.

  // Integers wrap, and their division truncates, with x / 0 and x % 0 being 0. On floats and
  // Numbers, Rem, Min and Max are JavaScript's.
  Add, Sub, Mul, Div, Rem, Min, Max, Neg, Abs,

  // A name that begins with U reads integers as unsigned. A shift takes its count modulo the width.
  UDiv, URem, UMin, UMax, Shl, Shr, UShr, Clz,

  And, Or, Xor, Not,

  // Only Ne holds for a NaN.
  Eq, Ne, Lt, Le, ULt, ULe,
  IsNan,
  Select,  ///< (condition, if true, if false)

  // As in JavaScript's Math, where that has them.
  Floor, Ceil, Trunc, Round, RoundEven, Sign,
  MulAdd,  ///< (a, b, c): a * b + c, fused or not
  Fma,     ///< The same, rounded once.
  Sqrt, InverseSqrt, Cbrt, Hypot, Pow,
  Exp, Exp2, Expm1, Log, Log2, Log10, Log1p,
  Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
  Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,

  // These keep the width.
  IntToFloat, UintToFloat,
  FloatToInt, FloatToUint,  ///< Truncate and saturate; NaN gives 0.
  Bitcast,

  WrapToInt,        ///< JavaScript's `| 0`, which gives an Int32.
  Extend, UExtend,  ///< From 32 bits to 64.
  Narrow,           ///< From 64 bits to 32. An integer wraps, and a float rounds.

  ToNumber,
  SumToNumber,  ///< (three floats): their exact sum; see wide.hpp.
  NumberToFloat, NumberToDouble,
  NumberToLong,   ///< Of whole Numbers only.
  NumberToIndex,  ///< Truncates and saturates; NaN gives -1.

  // Variables start as zero. Out of range, GetAt gives zero and SetAt does nothing.
  Get,
  Set,    ///< (value)
  GetAt,  ///< (index)
  SetAt,  ///< (index, value)

  If,       ///< (condition) {body} {otherwise}
  Scope,    ///< {body}: something for Exit to leave
  Loop,     ///< {body}, until it is left
  For,      ///< (count) {body}. Its value, inside the body, is the iteration, counted from 0.
  Exit,     ///< (an enclosing Scope, Loop or For): goes on after it. Ends its block.
  BreakIf,  ///< (condition), directly in a loop's body: the only exit after remove_exits.

  Fault,  ///< (condition, flat cell index, detail): marks the launch's results as bad
  Call,   ///< (arguments...) of a native function

  Read,   ///< (indices..., outermost first), under the array's boundary rule
  Yield,  ///< (every number of every output): the last instruction of a cell function
  ReadBack,  ///< As Read, of an own slice, whose contents change.
  Write,     ///< (indices..., value): replaces an element of a slice, or joins an accumulator's

  // The grid as the user sees it, with up to kMaxAxes axes, until adapt_to_call folds it into three.
  Coordinate,
  Extent,

  GroupId,
  ThreadId,    ///< Within the work group.
  Cells,       ///< (x, y, z, part) {body}: runs the body for the block of cells that begins there
  Combine,     ///< (value): reduces the parts of a split reduction, inside Cells
  Misguessed,  ///< Whether a speculation may have failed so far; see guess_extremes.hpp
  CopyIndex,   ///< Which of its block's cells along an axis this one is, inside Cells

  // An address counts units of `Buffer::width` numbers. Where the optional mask is false, memory is
  // not touched and a load gives zero. Narrow storage is extended and truncated.
  Load,             ///< (address, mask?)
  Store,            ///< (address, value, mask?)
  Atomic,           ///< (address, value, mask?). A float is added to the bits that the word holds.
  CompareExchange,  ///< (address, expected, new): gives `expected` if, and only if, it stored
  Prefetch,         ///< (address): a hint about memory further on, which may not exist

  // All the threads of a work group must reach these together.
  Barrier,
  Exchange,       ///< (distance, value): the value of the thread whose number is ours xor distance
  MultiplyTiles,  ///< (left address, right address): starts a product; see matrix_unit.hpp
  AwaitProducts,  ///< (count): waits until only the last so many products may still run
  AwaitStores,    ///< (count): ends a batch of stores to tiles, and waits for all but so many

  Splat,    ///< (scalar)
  Iota,     ///< Each lane's own index.
  Pack,     ///< (one scalar a lane)
  Extract,  ///< (vector)
  Shuffle,  ///< (a, b): picks lanes from a followed by b
  Any,      ///< (vector of Bools)
  Reduce,   ///< (vector): reduces its lanes to one
  // clang-format on
};

// A switch over operations has no default, so that adding one breaks the build at each place that
// must know. One that treats a family alike says so, as in `case ANY_ELEMENTWISE:`.
// clang-format off
#define ANY_ARITHMETIC Op::Add: case Op::Sub: case Op::Mul: case Op::Div: case Op::Rem: \
  case Op::Min: case Op::Max: case Op::Neg: case Op::Abs
#define ANY_UNSIGNED_ARITHMETIC Op::UDiv: case Op::URem: case Op::UMin: case Op::UMax
#define ANY_SHIFT Op::Shl: case Op::Shr: case Op::UShr
#define ANY_LOGIC Op::And: case Op::Or: case Op::Xor: case Op::Not
#define ANY_SIGNED_COMPARISON Op::Eq: case Op::Ne: case Op::Lt: case Op::Le
#define ANY_ROUNDING Op::Floor: case Op::Ceil: case Op::Trunc: case Op::Round: case Op::RoundEven
#define ANY_TRANSCENDENTAL Op::Cbrt: case Op::Hypot: case Op::Pow: case Op::Exp: case Op::Exp2: \
  case Op::Expm1: case Op::Log: case Op::Log2: case Op::Log10: case Op::Log1p: case Op::Sin: \
  case Op::Cos: case Op::Tan: case Op::Asin: case Op::Acos: case Op::Atan: case Op::Atan2: \
  case Op::Sinh: case Op::Cosh: case Op::Tanh: case Op::Asinh: case Op::Acosh: case Op::Atanh
#define ANY_FLOAT_TO_INTEGER Op::FloatToInt: case Op::FloatToUint: case Op::WrapToInt
#define ANY_NUMBER_CONVERSION Op::ToNumber: case Op::SumToNumber: case Op::NumberToFloat: \
  case Op::NumberToDouble: case Op::NumberToLong: case Op::NumberToIndex
#define ANY_RESIZING Op::Extend: case Op::UExtend: case Op::Narrow
/// Those whose operands are never floats.
#define ANY_INTEGER_ONLY ANY_UNSIGNED_ARITHMETIC: case ANY_SHIFT: case Op::Clz: case ANY_LOGIC: \
  case Op::ULt: case Op::ULe: case Op::IntToFloat: case Op::UintToFloat
/// Those whose operands are never integers.
#define ANY_FLOAT_ONLY Op::IsNan: case ANY_ROUNDING: case Op::Sign: case Op::MulAdd: \
  case Op::Fma: case Op::Sqrt: case Op::InverseSqrt: case ANY_TRANSCENDENTAL: case ANY_FLOAT_TO_INTEGER
#define ANY_ELEMENTWISE ANY_ARITHMETIC: case ANY_SIGNED_COMPARISON: case Op::Select: \
  case Op::Bitcast: case ANY_INTEGER_ONLY: case ANY_FLOAT_ONLY: case ANY_NUMBER_CONVERSION: \
  case ANY_RESIZING

#define ANY_LEAF Op::Constant: case Op::Opaque: case Op::Uniform: case Op::Cell: \
  case Op::GroupId: case Op::ThreadId
#define ANY_VARIABLE_ACCESS Op::Get: case Op::Set: case Op::GetAt: case Op::SetAt
#define ANY_CONTROL_FLOW Op::If: case Op::Scope: case Op::Loop: case Op::For: case Op::Exit: \
  case Op::BreakIf
#define ANY_MEMORY_ACCESS Op::Load: case Op::Store: case Op::Atomic: case Op::CompareExchange: \
  case Op::Prefetch
#define ANY_LANE_OPERATION Op::Splat: case Op::Iota: case Op::Pack: case Op::Extract: \
  case Op::Shuffle: case Op::Any: case Op::Reduce
/// What lower_reads and the steps before it remove, other than Read.
#define ANY_WRITTEN_OR_UNFOLDED Op::ReadBack: case Op::Write: case Op::Coordinate: case Op::Extent
/// What tile_grid and the passes after it make, and block_cells and watch_guesses remove.
#define ANY_SCHEDULING Op::Cells: case Op::Combine: case Op::Misguessed: case Op::CopyIndex
#define ANY_MATRIX_OPERATION Op::MultiplyTiles: case Op::AwaitProducts: case Op::AwaitStores
#define ANY_COOPERATION Op::Barrier: case Op::Exchange: case ANY_MATRIX_OPERATION
#define ANY_STRUCTURAL ANY_LEAF: case ANY_VARIABLE_ACCESS: case ANY_CONTROL_FLOW: \
  case ANY_MEMORY_ACCESS: case ANY_LANE_OPERATION: case ANY_SCHEDULING: case ANY_COOPERATION: \
  case Op::Fault: case Op::Call: case Op::Read: case Op::Yield: \
  case ANY_WRITTEN_OR_UNFOLDED
// clang-format on

enum class Family : std::uint8_t {
  Leaf,         ///< Has no operands, and is written where it is used.
  Elementwise,  ///< Works on each lane independently, so `evaluate` can compute it.
  Variable,
  Construct,  ///< Has a body.
  Memory,
  Other,
};

/// The type of an operand or a result. Most are given in terms of the instruction's data type,
/// which is that of its last `Data` operand, or else that of its result.
enum class TypeRule : std::uint8_t {
  None,
  Data,
  Lane,       ///< One lane of the data.
  Resized,    ///< The data's scalar, in any number of lanes.
  SameWidth,  ///< The integer for a float, and the float for an integer.
  Extended,   ///< The 64-bit type for one of 32 bits.
  Narrowed,   ///< The reverse.
  Bools,      ///< In the data's lanes, as are the next five.
  Ints,
  Longs,
  Floats,
  Doubles,
  Numbers,
  OneBool,
  OneInt,
  Index,      ///< One Int32, or one for each lane.
  Address,    ///< The same, of either width.
  Mask,       ///< An optional last operand: a Bool for each address.
  Construct,  ///< Names an enclosing construct.
  Declared,   ///< Follows from a declaration, as does the number of such operands.
};

enum class Effect : std::uint8_t {
  None,        ///< The result depends on the operands alone.
  Reads,       ///< The result depends on mutable state, so the instruction cannot move.
  Assigns,     ///< Changes a variable.
  Controls,    ///< Decides what runs next.
  Hints,       ///< Changes only the speed.
  Observable,  ///< Is seen outside the thread, so it is never dead.
};

/// Where an operation may stand.
enum class Level : std::uint8_t { Anywhere, CellFunction, ScheduledProgram };

/// Permission for an elementwise instruction to ignore part of its operation's semantics, like
/// LLVM's `nsw` and fast-math flags.
enum class Relaxation : std::uint8_t {
  None,
  /// The integer result is known to fit.
  NoWrap,
  /// Wherever the result is used, the divisor is not zero, the shift is less than the width, or the
  /// float fits the integer. A lane that is masked off may still hold anything.
  InDomain,
  /// The same holds in every lane, so a machine instruction that could trap will not.
  Guarded,
  /// The hardware's less accurate instruction may be used.
  Approximate,
  /// A minimum or maximum may give either operand for a NaN, or for zeros of both signs.
  Unordered,
  /// As Unordered, and the program checks afterwards that it met neither.
  Speculative,
};

std::string_view name_of(Relaxation relaxation);

struct OpInfo {
  /// Empty in unused rows of the table.
  std::string_view name;
  Family family = Family::Other;
  std::array<TypeRule, 4> operands{};
  TypeRule result = TypeRule::None;
  /// The ScalarClasses that the data type may be of.
  unsigned accepts = kNoClass;
  /// Which alternative of `Attributes` it has.
  std::uint8_t attributes = 0;
  Effect effect = Effect::None;
  Level level = Level::Anywhere;
  bool commutative = false;
  /// What it may be relaxed to, with integer and with float operands.
  Relaxation on_ints = Relaxation::None;
  Relaxation on_floats = Relaxation::None;
  /// Roughly how many simple machine instructions it becomes.
  int cost = 1;

  /// The number of operands. An optional mask counts as one, and so does a Declared list.
  constexpr int arity() const {
    int count = 0;
    for (const TypeRule rule : operands) count += rule != TypeRule::None ? 1 : 0;
    return count;
  }
};

/// Indexed by Op.
extern const std::array<OpInfo, 256> kOpTable;

inline const OpInfo& info(Op op) { return kOpTable[static_cast<std::size_t>(op)]; }

std::optional<Op> find_op(std::string_view name);
/// For a name that a front end of ours gives. Any other is an InternalError.
Op op_named(std::string_view name);

inline bool is_pure(Op op) { return info(op).effect == Effect::None; }
inline bool is_elementwise(Op op) { return info(op).family == Family::Elementwise; }
inline bool is_variable_access(Op op) { return info(op).family == Family::Variable; }
inline bool is_memory_access(Op op) { return info(op).family == Family::Memory; }
/// Whether it names an element of an array parameter by its indices.
inline bool is_array_access(Op op) {
  return op == Op::Read || op == Op::ReadBack || op == Op::Write;
}
inline bool has_body(Op op) { return info(op).family == Family::Construct; }
inline bool is_loop(Op op) { return op == Op::Loop || op == Op::For; }
inline bool is_predicate(Op op) { return info(op).result == TypeRule::Bools; }
inline bool is_shift(Op op) { return op == Op::Shl || op == Op::Shr || op == Op::UShr; }
inline bool is_division(Op op) {
  return op == Op::Div || op == Op::Rem || op == Op::UDiv || op == Op::URem;
}
bool is_transcendental(Op op);

}  // namespace cellwise::ir
