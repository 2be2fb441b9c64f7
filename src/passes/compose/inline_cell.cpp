#include "passes/compose/inline_cell.hpp"

#include <utility>

#include "ir/convert.hpp"
#include "ir/expr.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class Inliner {
 public:
  Inliner(Builder& to, const Function& cell, const std::function<Value(Inst)>& outside)
      : to_(to), cell_(cell), outside_(outside), mapping_(cell) {}

  std::vector<Value> run() {
    // The place may be in a loop, where the variables would keep the last iteration's values.
    for (const auto [type, length] : cell_.variables) {
      const int variable = variables_.emplace_back(to_.variable(type, length));
      const Value zero = to_.constant(type, 0);
      if (length == 0) to_.set(variable, zero);
      for (int i = 0; i < length; ++i) to_.set_at(variable, to_.integer(i), zero);
    }
    copy(cell_.body);

    std::vector<Value> results;
    auto yielded = cell_[cell_.body.back()].operands.begin();
    for (const Element output : cell_.outputs) {
      for (int component = 0; component < output.components; ++component) {
        results.push_back(as_stored({to_, mapping_[*yielded++]}, output.storage));
      }
    }
    return results;
  }

 private:
  Value copy_head(const Inst& source) {
    Inst inst = source.head();
    for (Value& operand : inst.operands) operand = mapping_[operand];
    if (is_variable_access(inst.op))
      inst.edit<attr::Variable>().index = variables_[inst.variable()];
    const bool is_outside = inst.op == Op::Uniform || inst.op == Op::Cell || inst.op == Op::Read;
    return is_outside ? outside_(std::move(inst)) : to_.append(std::move(inst));
  }

  void copy(const Block& block) {
    for (const Value old : block) {
      const Inst& source = cell_[old];
      if (source.op == Op::Yield) return;
      mapping_[old] = copy_head(source);
      if (!has_body(source.op)) continue;
      for (const auto body : {&Inst::body, &Inst::otherwise}) {
        to_.open(to_.function()[mapping_[old]].*body);
        copy(source.*body);
        to_.close();
      }
    }
  }

  Builder& to_;
  const Function& cell_;
  const std::function<Value(Inst)>& outside_;
  ValueMap<Value> mapping_;
  std::vector<int> variables_;
};

}  // namespace

std::vector<Value> inline_cell(Builder& to, const Function& cell,
                               const std::function<Value(Inst)>& outside) {
  return Inliner(to, cell, outside).run();
}

}  // namespace cellwise::passes
