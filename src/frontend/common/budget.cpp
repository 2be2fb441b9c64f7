#include "frontend/common/budget.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/common/diagnostics.hpp"

namespace cellwise::frontend {

void Budget::enter(Span span) {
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

}  // namespace cellwise::frontend
