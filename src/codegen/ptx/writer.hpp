#pragma once

// The text of a PTX function's body, with its registers and labels.

#include <fmt/format.h>

#include <array>
#include <string>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::codegen::ptx {

/// Such as `%r7`. Registers have only a width; each instruction says how it reads them.
using Register = std::string;
/// One for each lane of a value.
using Registers = std::vector<Register>;

class Writer {
 public:
  explicit Writer(int compute_capability) : capability(compute_capability) {}

  /// Of 1, 16, 32 or 64 bits.
  Register fresh(int width);
  Registers fresh(int width, int count);

  template <typename... Parts>
  void line(fmt::format_string<Parts...> pattern, Parts&&... parts) {
    text_.append("  ").append(fmt::format(pattern, std::forward<Parts>(parts)...)).append(";\n");
  }

  /// Writes `opcode result, operands`, with a new register for the result.
  template <typename... Operands>
  Register define(int width, std::string_view opcode, const Operands&... operands) {
    Register result = fresh(width);
    text_ += fmt::format("  {} {}", opcode, result);
    ((text_ += fmt::format(", {}", operands)), ...);
    text_ += ";\n";
    return result;
  }

  void move(int width, const Register& to, std::string_view from) {
    line("mov.{} {}, {}", bits(width), to, from);
  }

  std::string new_label() { return fmt::format("L{}", labels_++); }
  void place(const std::string& label) { text_ += label + ":\n"; }

  /// The registers' declarations, and then the instructions.
  std::string text() const;

  /// The untyped type of a width, such as `b32`.
  static std::string bits(int width) { return width == 1 ? "pred" : fmt::format("b{}", width); }

  const int capability;

 private:
  std::array<int, 4> counts_{};
  int labels_ = 0;
  std::string text_;
};

/// Such as `{%r1, %r2}`.
std::string braced(std::span<const Register> registers);

/// `f16` or `bf16`.
inline std::string_view half_type(Storage storage) {
  return storage == Storage::Float16 ? "f16" : "bf16";
}

}  // namespace cellwise::codegen::ptx
