#pragma once

#include <cstddef>
#include <unordered_map>
#include <vector>

#include "ir/function.hpp"

namespace cellwise::passes {

/// Value numbering and loop-invariant code motion. Each distinct pure instruction is placed once,
/// outside every loop that it does not depend on.
class ValueNumbering {
 public:
  explicit ValueNumbering(ir::Function& function);

  /// Gives an equal instruction that is visible here, or adds this one.
  ir::Value place(ir::Inst inst);

  /// Appends an instruction that must stay where it is.
  ir::Value append(ir::Inst inst);

  /// Continues in one of the bodies of the construct that was appended last. If it `guards_loads`,
  /// no load is moved out of it.
  void enter(ir::Value construct, ir::Block& body, bool guards_loads);
  void leave();

  /// How many constructs enclose the place from which the value is visible.
  int depth(ir::Value value) const { return depths_[value.index]; }
  /// The Cells instruction that is being filled, or null.
  const ir::Inst* cells() const;

 private:
  /// Both the hash and the equality of instructions.
  struct ByHead {
    std::size_t operator()(const ir::Inst* inst) const { return hash_head(*inst); }
    bool operator()(const ir::Inst* a, const ir::Inst* b) const { return have_equal_heads(*a, *b); }
  };

  struct Level {
    ir::Value construct;
    ir::Block* block;
    bool guards_loads;
    std::vector<ir::Value> placed;
  };

  int innermost() const { return static_cast<int>(levels_.size()) - 1; }
  ir::Op construct_at(int level) const;
  int level_of_cells() const;
  int level_for(const ir::Inst& inst) const;
  ir::Value insert(ir::Inst inst, int level);

  ir::Function& function_;
  std::vector<Level> levels_;
  std::vector<int> depths_;
  std::unordered_map<const ir::Inst*, ir::Value, ByHead, ByHead> visible_;
};

}  // namespace cellwise::passes
