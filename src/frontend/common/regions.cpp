#include "frontend/common/regions.hpp"

namespace cellwise::frontend {

Regions::Regions(ir::Builder& builder)
    : builder_(builder), open_{{kOutermost, &builder.function().body}}, owners_{kOutermost} {}

bool Regions::is_open(Id region) const {
  while (region != kNone && owners_[region] != region) region = owners_[region];
  return region != kNone;
}

Regions::Id Regions::fill(ir::Block& block, const std::function<void()>& emit) {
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

void Regions::append(const ir::Block& block) {
  open_.back().block->insert(open_.back().block->end(), block.begin(), block.end());
}

void Regions::unwrap(Id region) {
  ir::Inst& construct = builder_.function()[open_.back().block->back()];
  open_.back().block->pop_back();
  append(construct.body);
  owners_[region] = current();
  construct.body.clear();
}

void Regions::fill_prologue(const std::function<void()>& emit) {
  // `emit` may add to the prologue in turn, and what it adds must come before its own code.
  ir::Block block;
  const Id region = fill(block, emit);
  owners_[region] = kOutermost;
  prologue_.insert(prologue_.end(), block.begin(), block.end());
}

void Regions::insert_prologue() {
  ir::Block& body = builder_.function().body;
  body.insert(body.begin(), prologue_.begin(), prologue_.end());
}

}  // namespace cellwise::frontend
