#pragma once

#include <cstddef>

#include "frontend/common/source.hpp"
#include "ir/function.hpp"

namespace cellwise::frontend {

/// How deep statements and expressions may nest, counted through the calls of helpers.
inline constexpr int kMaxInlinedNesting = 640;
/// How many statements and expressions, or instructions, there may be once helpers are inlined.
inline constexpr int kMaxInlinedSize = 500'000;

/// Bounds the time and the stack that lowering takes. Without it, inlining would let a short text
/// ask for any amount of either.
class Budget {
 public:
  explicit Budget(const ir::Function& function) : function_(function) {}

  /// Counts one piece of work, and one level of nesting for as long as it lives. It refuses the
  /// kernel, at `span`, when either count passes its limit.
  class Step {
   public:
    Step(Budget& budget, Span span) : budget_(budget) { budget.enter(span); }
    Step(const Step&) = delete;
    ~Step() { --budget_.depth_; }

   private:
    Budget& budget_;
  };

 private:
  void enter(Span span);

  const ir::Function& function_;
  int depth_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace cellwise::frontend
