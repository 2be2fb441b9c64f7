#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"

namespace cellwise::frontend {

/// Answers dominance questions while the IR is being built.
///
/// A region is one IR block, and it is open while instructions are being added to it or to a block
/// inside it. Code in an open region dominates the insertion point: it has surely run, and its
/// values are visible.
class Regions {
 public:
  using Id = int;
  static constexpr Id kNone = -1, kOutermost = 0;

  explicit Regions(ir::Builder& builder);

  Id current() const { return open_.back().id; }
  bool is_open(Id region) const;

  /// Opens a region that sends the instructions of `emit` to the end of `block`, and closes it.
  Id fill(ir::Block& block, const std::function<void()>& emit);
  /// Adds the instructions of a block that belongs to no construct to the current block.
  void append(const ir::Block& block);
  /// Replaces the construct that was appended last by its body, which was filled as `region`.
  void unwrap(Id region);

  /// The instructions of `emit` will run before all others, so their region stays open for good.
  void fill_prologue(const std::function<void()>& emit);
  /// Puts the prologue at the start of the function. Call it once, at the end.
  void insert_prologue();

 private:
  struct Open {
    Id id;
    ir::Block* block;
  };

  ir::Builder& builder_;
  std::vector<Open> open_;
  /// For each region: itself while it is open, the region that it was merged into, or kNone.
  std::vector<Id> owners_;
  ir::Block prologue_;
};

}  // namespace cellwise::frontend
