#include "passes/simplify/numbering.hpp"

#include <algorithm>

namespace cellwise::passes {

using namespace ir;

ValueNumbering::ValueNumbering(Function& function)
    : function_(function), levels_{{.block = &function.body}} {}

Value ValueNumbering::place(Inst inst) {
  if (const auto found = visible_.find(&inst); found != visible_.end()) return found->second;
  const int level = level_for(inst);
  const Value value = insert(std::move(inst), level);
  visible_.emplace(&function_[value], value);
  levels_[level].placed.push_back(value);
  return value;
}

Value ValueNumbering::append(Inst inst) { return insert(std::move(inst), innermost()); }

void ValueNumbering::enter(Value construct, Block& body, bool guards_loads) {
  levels_.push_back({construct, &body, guards_loads});
  depths_[construct.index] = innermost();
}

void ValueNumbering::leave() {
  for (const Value value : levels_.back().placed) visible_.erase(&function_[value]);
  levels_.pop_back();
}

const Inst* ValueNumbering::cells() const {
  const int level = level_of_cells();
  return level > 0 ? &function_[levels_[level].construct] : nullptr;
}

int ValueNumbering::level_of_cells() const {
  int level = innermost();
  while (level > 0 && construct_at(level) != Op::Cells) --level;
  return level;
}

Op ValueNumbering::construct_at(int level) const { return function_[levels_[level].construct].op; }

int ValueNumbering::level_for(const Inst& inst) const {
  if (inst.operands.empty()) return inst.op == Op::Cell ? level_of_cells() : 0;
  int outermost = 0;
  for (const Value operand : inst.operands) outermost = std::max(outermost, depth(operand));

  int chosen = innermost();
  for (int level = innermost(); level > outermost; --level) {
    if (inst.op == Op::Load && levels_[level].guards_loads) break;
    if (is_loop(construct_at(level))) chosen = level - 1;
  }
  return chosen;
}

Value ValueNumbering::insert(Inst inst, int level) {
  const Value value{static_cast<int>(function_.insts.size())};
  function_.insts.push_back(std::move(inst));
  depths_.push_back(level);
  // An outer block ends in the construct that is still open.
  Block& block = *levels_[level].block;
  block.insert(level == innermost() ? block.end() : block.end() - 1, value);
  return value;
}

}  // namespace cellwise::passes
