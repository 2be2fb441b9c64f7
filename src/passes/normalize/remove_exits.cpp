#include "passes/normalize/remove_exits.hpp"

#include <map>
#include <set>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// The constructs that control may be on its way out of.
using Leaving = std::set<Value>;

class ExitRemover final : public Rewriter {
 public:
  using Rewriter::Rewriter;

  Function convert() {
    sequence(source().body);
    return finish();
  }

 private:
  int flag(Value construct) {
    const auto [entry, is_new] = flags_.try_emplace(construct);
    if (is_new) entry->second = variable(kBool);
    return entry->second;
  }

  Expr is_leaving(const Leaving& constructs) {
    Expr any = expr(boolean(false));
    for (const Value construct : constructs) any = any | get(flag(construct));
    return any;
  }

  Leaving sequence(const Block& values, bool is_loop_body = false) {
    Leaving leaving;
    int guards = 0;
    for (const Value old : values) {
      Leaving more = statement(old);
      if (more.empty()) continue;
      if (is_loop_body) {
        break_if(is_leaving(more));
      } else if (old != values.back()) {
        // Nested, since what follows may use the values before it.
        open(Op::If, {!is_leaving(more)});
        ++guards;
      }
      leaving.merge(more);
    }
    for (; guards > 0; --guards) close();
    return leaving;
  }

  Leaving statement(Value old) {
    const Inst& inst = source()[old];
    switch (inst.op) {
      case Op::Exit: set(flag(inst.operands[0]), boolean(true)); return {inst.operands[0]};
      case Op::If: {
        Leaving leaving;
        if_else(
            operand(inst, 0), [&] { leaving = sequence(inst.body); },
            [&] { leaving.merge(sequence(inst.otherwise)); });
        return leaving;
      }
      case Op::Scope:
      case Op::Loop:
      case Op::For: return construct(old);
      default: map(old, copy(old)); return {};
    }
  }

  Leaving construct(Value old) {
    const Inst& inst = source()[old];
    if (is_loop(inst.op)) map(old, open(inst.op, translate(inst).operands));
    set(flag(old), boolean(false));
    Leaving leaving = sequence(inst.body, is_loop(inst.op));
    if (is_loop(inst.op)) close();
    leaving.erase(old);
    return leaving;
  }

  std::map<Value, int> flags_;
};

}  // namespace

Function remove_exits(const Function& function) { return ExitRemover(function).convert(); }

}  // namespace cellwise::passes
