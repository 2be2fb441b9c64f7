#pragma once

#include <functional>
#include <optional>

#include "ir/builder.hpp"
#include "ir/expr.hpp"

namespace cellwise::ir {

namespace detail {

/// A base class, so that the result exists before the Builder that fills it.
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

  /// Rewrites the whole body and gives up the result.
  Function run();

  const Function& source() const { return source_; }

  /// What stands for a value of the source.
  Value mapped(Value old) const { return mapping_[old]; }
  void map(Value old, Value replacement) { mapping_[old] = replacement; }
  Expr operand(const Inst& old, int index) { return expr(mapped(old.operands[index])); }
  Expr expr(Value value) { return {*this, value}; }

  /// The instruction with its operands mapped and its bodies empty.
  Inst translate(const Inst& old) const;
  /// Appends the instruction as it is, and rewrites its bodies.
  Value copy(Value old);
  /// Appends the rewritten instructions to the current block. A block may be rewritten many times.
  void rewrite_block(const Block& block);

 protected:
  /// Appends whatever replaces an instruction, and returns what stands for its value.
  virtual Value rewrite(Value old) { return copy(old); }
  Function finish() { return std::move(rewritten); }

 private:
  const Function& source_;
  ValueMap<Value> mapping_;
};

/// Gives a replacement, which is an empty Value for a statement, or nothing to keep the original.
using RewriteRule = std::function<std::optional<Value>(Rewriter&, const Inst&)>;

/// A whole pass, for rules that look at one instruction at a time.
Function rewrite_each(const Function& source, const RewriteRule& rule);

}  // namespace cellwise::ir
