#pragma once

// The simplifier writes every sum with its constant last, which makes neighbouring addresses easy
// to recognise: they share a base.

#include <cstdint>
#include <optional>

#include "ir/function.hpp"

namespace cellwise::passes {

/// The value of a constant Int32 or Bool.
inline std::optional<std::int32_t> constant_of(const ir::Function& function, ir::Value value) {
  const ir::Inst& inst = function[value];
  if (inst.op != ir::Op::Constant) return std::nullopt;
  if (inst.type.scalar != ir::Scalar::Int32 && inst.type.scalar != ir::Scalar::Bool) return {};
  return static_cast<std::int32_t>(inst.bits());
}

struct Offset {
  /// Empty when the value is a constant.
  ir::Value base;
  std::int32_t constant = 0;
};

Offset split_offset(const ir::Function& function, ir::Value value);

/// Whether an Int is always a multiple of a power of two. An empty value counts as zero.
bool is_multiple(const ir::Function& function, ir::Value value, int power_of_two);

}  // namespace cellwise::passes
