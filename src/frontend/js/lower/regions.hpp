#pragma once

#include <functional>
#include <vector>

#include "ir/builder.hpp"

namespace cellwise::js {

/// Knows which IR blocks are still being filled. What was computed in one of those is visible, and
/// has surely run, at the place where instructions go now.
class Regions {
 public:
  using Id = int;
  static constexpr Id kNone = -1, kOutermost = 0;

  explicit Regions(ir::Builder& builder)
      : builder_(builder), open_{{kOutermost, &builder.function().body}}, owners_{kOutermost} {}

  Id current() const { return open_.back().id; }

  bool is_open(Id region) const {
    while (region != kNone && owners_[region] != region) region = owners_[region];
    return region != kNone;
  }

  /// Sends the instructions of `emit` to the end of a block.
  Id fill(ir::Block& block, const std::function<void()>& emit) {
    const auto region = static_cast<Id>(owners_.size());
    owners_.push_back(region);
    open_.push_back({region, &block});
    builder_.open(block);
    emit();
    builder_.close();
    open_.pop_back();
    owners_[region] = kNone;
    return region;
  }

  /// Moves instructions that were set aside to the current block.
  void append(const ir::Block& block) {
    open_.back().block->insert(open_.back().block->end(), block.begin(), block.end());
  }

  /// What was computed in this region, which is closed, will run before everything else.
  void hoist(Id region) { owners_[region] = kOutermost; }

  /// Replaces the construct that was appended last by its body, which was filled as `region`.
  void dissolve(Id region) {
    ir::Inst& construct = builder_.function()[open_.back().block->back()];
    open_.back().block->pop_back();
    append(construct.body);
    owners_[region] = current();
    construct.body.clear();
  }

 private:
  struct Open {
    Id id;
    ir::Block* block;
  };

  ir::Builder& builder_;
  std::vector<Open> open_;
  /// Itself while it is open, the region that it became part of, or kNone.
  std::vector<Id> owners_;
};

}  // namespace cellwise::js
