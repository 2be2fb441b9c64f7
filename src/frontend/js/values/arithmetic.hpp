#pragma once

#include <span>
#include <string>
#include <string_view>

#include "frontend/js/values/value.hpp"
#include "ir/builder.hpp"

namespace cellwise::js {

/// JavaScript's conversions and operators. What is known at compile time is computed then, in
/// double precision as JavaScript would.
class Arithmetic {
 public:
  explicit Arithmetic(ir::Builder& builder) : builder_(builder) {}

  Number to_number(const Operand& operand);
  Boolean to_boolean(const Value& value);
  /// Whether it has one of these Types.
  Boolean has_type(const Value& value, unsigned types);
  Boolean is_nullish(const Value& value);
  Boolean is_nan(const Number& number);

  /// These give an instruction even for a known value.
  ir::Value code(const Number& number);
  ir::Value code(const Boolean& boolean);
  ir::Value to_float(const Number& number);
  /// A float of the function's precision.
  ir::Value to_real(const Number& number);
  /// What is yielded to an output of this storage.
  ir::Value to_stored(Storage storage, const Number& number);
  ir::Value to_int32(const Number& number);
  ir::Value to_index(const Number& number);
  /// Converts a Bool, Int or Float. `storage` says whether an Int is unsigned.
  Number from(ir::Value value, Storage storage = Storage::Int32);
  /// The number as a typed array of this storage would round or wrap it.
  Number stored_as(Storage storage, const Number& number);

  /// An operation of one or two operands, which are converted to a type that it takes.
  Number emit(ir::Op op, std::span<const Number> operands);
  /// Add, Sub, Mul, Div, Rem, Min, Max, Hypot or Pow.
  Number apply(ir::Op op, const Number& a, const Number& b);
  /// And, Or, Xor, Shl, Shr, UShr, or Mul for `Math.imul`.
  Number apply_to_bits(ir::Op op, const Number& a, const Number& b);
  /// Eq, Ne, Lt or Le.
  Boolean compare(ir::Op op, const Number& a, const Number& b);
  /// And or Or, with no short circuit.
  Boolean combine(ir::Op op, const Boolean& a, const Boolean& b);
  Boolean invert(const Boolean& boolean);

  Value unary(std::string_view symbol, const Operand& operand);
  Value binary(std::string_view symbol, const Operand& left, const Operand& right);

  /// A phrase for messages, such as "an array of 3 numbers".
  std::string describe(const Value& given) const;

 private:
  Number power(const Number& base, const Number& exponent);
  Boolean equals(const Text& a, const Text& b);
  Boolean equals(const Operand& left, const Operand& right, bool strict);
  [[noreturn]] void refuse_as_number(const Operand& operand) const;

  bool is_double() const { return builder_.function().precision == Precision::Double; }

  ir::Builder& builder_;
};

}  // namespace cellwise::js
