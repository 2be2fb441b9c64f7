#pragma once

#include <deque>
#include <vector>

#include "passes/assumptions.hpp"
#include "passes/simplify/linear.hpp"
#include "passes/simplify/numbering.hpp"

namespace cellwise::passes {

/// Builds each value in its simplest form. Integers and booleans obey algebra; floats are only
/// folded, exactly as the interpreter would compute them.
class Folder {
 public:
  Folder(ir::Function& function, ValueNumbering& numbering, const Assumptions& assumed)
      : function_(function), numbering_(numbering), assumed_(assumed) {}

  /// Folds and places a pure instruction.
  ir::Value fold(ir::Inst inst);
  /// Appends an instruction that is not pure, without folding it.
  ir::Value append(ir::Inst inst) { return record(numbering_.append(std::move(inst))); }

  ir::Value constant(ir::Type type, ir::Bits bits);
  ir::Interval range(ir::Value value) const { return facts_[value.index].range; }

 private:
  /// What is known about an Int.
  struct Facts {
    ir::Interval range;
    Linear form;
  };

  ir::Value record(ir::Value value);
  ir::Value place(ir::Inst inst);
  ir::Value fold(ir::Op op, std::vector<ir::Value> operands);

  // Each rule gives an empty value where it does not apply.
  ir::Value fold_constants(const ir::Inst& inst);
  ir::Value fold_logic(const ir::Inst& inst);
  ir::Value fold_select(const ir::Inst& inst);
  ir::Value fold_entry(const ir::Inst& load);
  ir::Value fold_conversion(const ir::Inst& inst);
  ir::Value fold_integer(const ir::Inst& inst);
  ir::Value fold_sum(const ir::Inst& inst);
  ir::Value fold_division(const ir::Inst& inst);
  ir::Value fold_comparison(const ir::Inst& inst);

  /// What a Not negates, or an empty value.
  ir::Value negated(ir::Value condition) const;
  /// Whether `both` is a conjunction with the opposite of `other`.
  bool excludes(ir::Value both, ir::Value other) const;

  const Linear& form(ir::Value value) const { return facts_[value.index].form; }
  /// The range before wrapping. If it does not fit an Int, its bounds mean nothing more than that.
  ir::Interval range(const Linear& form) const;
  ir::Interval difference(ir::Value a, ir::Value b) const;
  ir::Value build(const Linear& form);
  ir::Value build_step(ir::Op op, std::vector<ir::Value> operands, const Linear& form);

  ir::Function& function_;
  ValueNumbering& numbering_;
  const Assumptions& assumed_;
  std::deque<Facts> facts_;
};

}  // namespace cellwise::passes
