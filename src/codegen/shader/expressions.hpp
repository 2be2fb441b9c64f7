#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codegen/shader/dialect.hpp"

namespace cellwise::codegen {

/// Whether every shader compiler parses the decimal form back to these bits.
bool has_literal(float value);

/// A finite float, with a point or an exponent and no suffix.
std::string float_digits(float value);

/// Constants, uniforms and elementwise operations in one dialect.
class ShaderExpressions {
 public:
  explicit ShaderExpressions(const Dialect& dialect) : dialect_(dialect) {}

  /// Like `opaque` and `uniform`, it can be an operand without parentheses.
  std::string constant(ir::Type type, ir::Bits bits) const;
  /// A constant that no shader compiler can evaluate, and so none can reject or fold wrongly.
  std::string opaque(ir::Type type, ir::Bits bits) const;
  std::string uniform(int slot, ir::Type type) const;

  /// `scalar` is the type of the last operand.
  std::string operation(ir::Op op, ir::Scalar scalar, std::vector<std::string> operands) const;

 private:
  std::string integer(ir::Bits bits, int width) const;
  std::string word_as(ir::Type type, const std::string& word) const;

  const Dialect& dialect_;
};

}  // namespace cellwise::codegen
