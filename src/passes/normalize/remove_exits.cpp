#include "passes/normalize/remove_exits.hpp"

#include <map>
#include <set>
#include <utility>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// The constructs that control may be on its way out of.
using Leaving = std::set<Value>;

/// What follows each exit stands in a guard, within the guards before it. Past this depth the
/// guards stand in a row instead, and the values that pass between them go through variables.
constexpr int kMaxNestedGuards = 5;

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
    const int outer_guards = guards_;
    Block guarded;
    for (const Value old : values) {
      const Leaving more = statement(old);
      if (guards_ > outer_guards) guarded.push_back(old);
      if (more.empty()) continue;
      leaving.insert(more.begin(), more.end());
      if (is_loop_body) {
        break_if(is_leaving(more));
      } else if (old != values.back()) {
        const bool too_deep = guards_ >= kMaxNestedGuards;
        if (too_deep) {
          keep_in_variables(std::exchange(guarded, {}));
          close_guards(outer_guards);
        }
        open(Op::If, {!is_leaving(too_deep ? leaving : more)});
        ++guards_;
      }
    }
    close_guards(outer_guards);
    return leaving;
  }

  void close_guards(int remaining) {
    for (; guards_ > remaining; --guards_) close();
  }

  void keep_in_variables(const Block& values) {
    for (const Value old : values) {
      const Inst& inst = source()[old];
      if (inst.type != kVoid && !has_body(inst.op))
        set(homes_[old] = variable(inst.type), mapped(old));
    }
  }

  Leaving statement(Value old) {
    const Inst& inst = source()[old];
    for (const Value used : inst.operands) {
      if (const auto home = homes_.find(used); home != homes_.end()) map(used, get(home->second));
    }
    if (inst.op == Op::Scope || is_loop(inst.op)) return construct(old);
    Leaving leaving;
    if (inst.op == Op::Exit) {
      set(flag(inst.operands[0]), boolean(true));
      leaving = {inst.operands[0]};
    } else if (inst.op == Op::If) {
      if_else(
          operand(inst, 0), [&] { leaving = sequence(inst.body); },
          [&] { leaving.merge(sequence(inst.otherwise)); });
    } else {
      map(old, copy(old));
    }
    return leaving;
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
  std::map<Value, int> homes_;
  int guards_ = 0;
};

}  // namespace

Function remove_exits(const Function& function) { return ExitRemover(function).convert(); }

}  // namespace cellwise::passes
