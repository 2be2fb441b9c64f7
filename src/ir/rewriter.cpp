#include "ir/rewriter.hpp"

namespace cellwise::ir {

Rewriter::Rewriter(const Function& source) : Builder(rewritten), source_(source), mapping_(source) {
  static_cast<Declarations&>(rewritten) = source;
}

Function Rewriter::run() {
  rewrite_block(source_.body);
  return finish();
}

Inst Rewriter::translate(const Inst& old) const {
  Inst inst = old.head();
  for (Value& operand : inst.operands) operand = mapped(operand);
  return inst;
}

Value Rewriter::copy(Value old) {
  const Inst& inst = source_[old];
  const Value value = append(translate(inst));
  if (has_body(inst.op)) {
    map(old, value);
    open(rewritten[value].body);
    rewrite_block(inst.body);
    close();
    open(rewritten[value].otherwise);
    rewrite_block(inst.otherwise);
    close();
  }
  return value;
}

Expr Rewriter::redirect(const Inst& access, int variable, Value stored) {
  Inst inst = translate(access);
  inst.attributes = attr::Variable{variable};
  if (stored) {
    inst.operands.back() = stored;
  } else {
    inst.type = function().variables[variable].type;
  }
  return expr(append(std::move(inst)));
}

void Rewriter::rewrite_block(const Block& block) {
  for (const Value old : block) map(old, rewrite(old));
}

Function rewrite_each(const Function& source, const RewriteRule& rule) {
  class RuleRewriter final : public Rewriter {
   public:
    RuleRewriter(const Function& source, const RewriteRule& rule) : Rewriter(source), rule_(rule) {}

   private:
    Value rewrite(Value old) override {
      const std::optional<Value> replacement = rule_(*this, source()[old]);
      return replacement ? *replacement : copy(old);
    }

    const RewriteRule& rule_;
  };
  return RuleRewriter(source, rule).run();
}

}  // namespace cellwise::ir
