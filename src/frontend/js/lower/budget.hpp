#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "frontend/js/diagnostics.hpp"
#include "frontend/js/limits.hpp"

namespace cellwise::js {

/// A short text can ask for any amount of work, through helpers or nested copies.
class Budget {
 public:
  explicit Budget(const ir::Function& function) : function_(function) {}

  /// Counts one piece of work, and one level of nesting for as long as it lives.
  class Step {
   public:
    Step(Budget& budget, Span span) : budget_(budget) { budget.enter(span); }
    Step(const Step&) = delete;
    ~Step() { --budget_.depth_; }

   private:
    Budget& budget_;
  };

 private:
  void enter(Span span) {
    if (++depth_ > kMaxInlinedNesting) {
      refuse(
          span,
          fmt::format("with its helpers inlined, the kernel is nested more than {} deep",
                      kMaxInlinedNesting),
          "Shorten the chain of helpers that call each other, or of objects that hold each other.");
    }
    if (std::max(++steps_, function_.insts.size()) > kMaxInlinedSize) {
      refuse(span,
             fmt::format("with its helpers inlined, the kernel has more than {} operations",
                         kMaxInlinedSize),
             "Each call makes a copy of its helper: use a loop in place of repeated calls.");
    }
  }

  const ir::Function& function_;
  int depth_ = 0;
  std::size_t steps_ = 0;
};

}  // namespace cellwise::js
