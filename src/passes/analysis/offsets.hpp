#pragma once

// The simplifier writes every sum with its constant last, which makes neighbouring addresses easy
// to recognise: they share a base.

#include <cstdint>
#include <optional>

#include "ir/function.hpp"

namespace cellwise::passes {

inline std::optional<std::int32_t> constant_of(const ir::Function& function, ir::Value value) {
  if (function[value].op != ir::Op::Constant) return std::nullopt;
  return function[value].id;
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
