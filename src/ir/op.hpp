#pragma once

#include <cstdint>
#include <string_view>

namespace cellwise::ir {

/// Every operation is total: no operand makes it trap or leaves its result undefined.
/// In the comments, parentheses hold the operands and brackets hold `Inst::id` and `Inst::aux`.
enum class Op : std::uint8_t {
  // clang-format off
  Constant,  ///< [bits], the same in every lane
  Uniform,   ///< [slot]: a word of the launch; see uniforms.hpp
  Cell,      ///< [axis]: the cell's coordinate; axis 0 is x

  // Int (wrapping), Float and Number. Division truncates on Int, where x / 0 and x % 0 are 0.
  // On Float and Number, Rem, Min and Max are JavaScript's.
  Add, Sub, Mul, Div, Rem, Min, Max, Neg, Abs,

  // Int, read as unsigned where the name begins with U. Shift counts are taken modulo 32.
  UDiv, URem, UMin, UMax, Shl, Shr, UShr, Clz,

  // Int and Bool.
  And, Or, Xor, Not,

  // Only Ne holds for a NaN.
  Eq, Ne, Lt, Le, ULt, ULe,
  IsNan,
  Select,  ///< (condition, if true, if false)

  // Float and Number, as in JavaScript's Math.
  Floor, Ceil, Trunc, Round, Sign,

  // Float, as in JavaScript's Math where that has them.
  RoundEven,
  MulAdd,  ///< (a, b, c): a * b + c, fused or not
  Sqrt, InverseSqrt, Cbrt, Hypot, Pow,
  Exp, Exp2, Expm1, Log, Log2, Log10, Log1p,
  Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
  Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,

  IntToFloat, UintToFloat,
  FloatToInt, FloatToUint,  ///< Truncate and saturate; NaN gives 0.
  WrapToInt,                ///< JavaScript's `| 0` of a Float or Number.
  Bitcast,                  ///< Between Int and Float.

  ToNumber,  ///< (Bool, Int or Float) [1 if the Int is unsigned]
  /// (three Floats): their exact sum, for a double that one float would round. See split_double.
  SumToNumber,
  NumberToFloat,
  NumberToIndex,  ///< Truncates and saturates; NaN gives -1.

  // Variables start as zero. Out of range, GetAt gives zero and SetAt does nothing.
  Get,    ///< [variable]
  Set,    ///< (value) [variable]
  GetAt,  ///< (index) [variable]
  SetAt,  ///< (index, value) [variable]

  If,       ///< (condition) {body} {otherwise}
  Scope,    ///< {body}: something for Exit to leave
  Loop,     ///< {body}, until it is left
  For,      ///< (count) {body}. Its value, inside the body, counts from 0.
  Exit,     ///< (an enclosing Scope, Loop or For): goes on after it. Ends its block.
  BreakIf,  ///< (condition), directly in a loop's body: the only exit after remove_exits.

  Fault,  ///< (condition, flat cell index, detail) [site]: marks the launch's results as bad
  Call,   ///< (arguments...) [native function]

  // Cell functions only.
  Read,   ///< (indices..., outermost first) [parameter, component], under its boundary rule
  Yield,  ///< (every component of every output): the last instruction

  // Scheduled programs only, but for the Load that lower_reads makes of a Read.
  GroupId,   ///< [axis]
  ThreadId,  ///< [axis], within the group
  Cells,     ///< (x, y, z, part) [shape] {body}: runs the body for the block of cells there
  Combine,   ///< (value) [Op]: joins the parts of a split sum, inside Cells
  Misguessed,  ///< Whether a guess may have been wrong so far; see guess_extremes.hpp

  // An address counts units of `Buffer::width` numbers. With one address and several lanes, lane i
  // lies `aux * i` further on. Where the optional mask is false, memory is not touched and a load
  // gives zero. Narrow storage is extended and truncated. A native Store covers whole cache
  // lines, and bypasses the cache.
  Load,    ///< (address, mask?) [buffer, stride]
  Store,   ///< (address, value, mask?) [buffer, stride]
  Atomic,  ///< (address, Int) [buffer, Op: And, Or, Add, Min or Max]
  Prefetch,  ///< (address) [buffer, distance]: a hint about memory that far on, which may not exist
  Barrier,

  Splat,    ///< (scalar)
  Iota,     ///< Each lane's own index.
  Pack,     ///< (one scalar a lane)
  Extract,  ///< (vector) [lane]
  Shuffle,  ///< (a, b) [pattern]: picks lanes from a followed by b
  Any,      ///< (Bool vector)
  Reduce,   ///< (vector) [Op: Add, Min or Max]
  // clang-format on
};

/// How the type of an operation follows from its operands.
enum class Typing : std::uint8_t {
  Special,    ///< Its own rule, in the builder and the verifier.
  Same,       ///< Operands and result are all of one type.
  Predicate,  ///< Operands of one type give Bool.
  ToInt,
  ToFloat,
  ToNumber,
};

/// Bits for `OpInfo::accepts`.
inline constexpr unsigned kOnBool = 1, kOnInt = 2, kOnFloat = 4, kOnNumber = 8;

struct OpInfo {
  std::string_view name;
  Typing typing = Typing::Special;
  int arity = 0;
  unsigned accepts = 0;
  /// The result depends on the operands alone, and there is no other effect.
  bool pure = true;
  bool commutative = false;
};

const OpInfo& info(Op op);

/// Whether the operation works on each lane apart, so that `evaluate` can compute it.
inline bool is_elementwise(Op op) { return op >= Op::Add && op <= Op::NumberToIndex; }

inline bool is_variable_access(Op op) { return op >= Op::Get && op <= Op::SetAt; }

inline bool is_loop(Op op) { return op == Op::Loop || op == Op::For; }

inline bool has_body(Op op) {
  return is_loop(op) || op == Op::If || op == Op::Scope || op == Op::Cells;
}

}  // namespace cellwise::ir
