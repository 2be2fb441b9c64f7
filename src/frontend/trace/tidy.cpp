#include "frontend/trace/tidy.hpp"

#include "ir/rewriter.hpp"

namespace cellwise::trace {
namespace {

using namespace ir;

class Tidier final : public Rewriter {
 public:
  explicit Tidier(const Function& recorded)
      : Rewriter(recorded), is_exited_(recorded), uses_(recorded.variables.size()) {
    function().variables.clear();
    walk(recorded, [&](Value, const Inst& inst) {
      if (inst.op == Op::Exit) is_exited_[inst.operands[0]] = true;
      if (!is_variable_access(inst.op)) return;
      Use& use = uses_[inst.variable()];
      use.varies = use.varies || inst.op != (use.seen ? Op::Get : Op::Set);
      use.seen = true;
    });
  }

 private:
  struct Use {
    bool seen = false;
    /// Its accesses are not just one Set followed by Gets, so it must stay a variable.
    bool varies = false;
    Value only_value;
    int renumbered = -1;
  };

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (has_exited()) return {};
    if (is_variable_access(inst.op)) return access(inst);
    if (inst.op != Op::Scope || is_exited_[old]) return copy(old);
    rewrite_block(inst.body);
    return {};
  }

  Value access(const Inst& inst) {
    Use& use = uses_[inst.variable()];
    if (!use.varies) {
      if (inst.op == Op::Set) use.only_value = mapped(inst.operands[0]);
      return use.only_value;
    }
    const auto [type, length] = source().variables[inst.variable()];
    if (use.renumbered < 0) use.renumbered = variable(type, length);
    Inst kept = translate(inst);
    kept.edit<attr::Variable>().index = use.renumbered;
    return append(std::move(kept));
  }

  ValueMap<bool> is_exited_;
  std::vector<Use> uses_;
};

}  // namespace

Function tidy(const Function& recorded) { return Tidier(recorded).run(); }

}  // namespace cellwise::trace
