#pragma once

#include <functional>
#include <optional>

#include "ir/builder.hpp"
#include "ir/expr.hpp"

namespace cellwise::ir {

namespace detail {

/// Holds the result in a base class, so that it is constructed before the Builder that fills it.
struct RewriteResult {
  Function rewritten;
};

}  // namespace detail

/// Copies a function instruction by instruction. A pass overrides `rewrite` for those it changes.
class Rewriter : private detail::RewriteResult, public Builder {
 public:
  explicit Rewriter(const Function& source);
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;
  virtual ~Rewriter() = default;

  /// Rewrites the whole body, and returns the new function.
  Function run();

  const Function& source() const { return source_; }

  /// The new value that replaces a value of the source.
  Value mapped(Value old) const { return mapping_[old]; }
  void map(Value old, Value replacement) { mapping_[old] = replacement; }
  Expr operand(const Inst& old, int index) { return expr(mapped(old.operands[index])); }
  Expr expr(Value value) { return {*this, value}; }

  /// The instruction with its operands mapped and its bodies empty.
  Inst translate(const Inst& old) const;
  /// Appends the instruction as it is, and rewrites its bodies.
  Value copy(Value old);
  /// Appends a variable's access as one of another variable. A write stores `stored`.
  Expr redirect(const Inst& access, int variable, Value stored = {});
  /// Appends the rewritten instructions to the current block. A block may be rewritten many times.
  void rewrite_block(const Block& block);

 protected:
  /// Appends the replacement for an instruction, and returns the value that replaces its result.
  virtual Value rewrite(Value old) { return copy(old); }
  Function finish() { return std::move(rewritten); }

 private:
  const Function& source_;
  ValueMap<Value> mapping_;
};

/// Returns the replacement, which is an empty Value for a statement, or nullopt to keep the
/// original.
using RewriteRule = std::function<std::optional<Value>(Rewriter&, const Inst&)>;

/// A whole pass, for rules that look at one instruction at a time.
Function rewrite_each(const Function& source, const RewriteRule& rule);

}  // namespace cellwise::ir
