#include "passes/numbers/flow_state.hpp"

namespace cellwise::passes::numbers {

FlowState::Entry FlowState::merge(const Entry& a, const Entry& b) {
  return {join(a.range, b.range), a.version == b.version ? a.version : ++clock_};
}

void FlowState::arrive(JoinPoint& point) {
  if (!reachable) return;
  for (; point.covered < touched_.size(); ++point.covered) {
    const int key = touched_[point.covered];
    const auto [change, is_new] = point.changes.try_emplace(key, entries_[key], point.paths > 0);
    if (!is_new) change->second.first = merge(change->second.first, entries_[key]);
  }
  ++point.paths;
}

void FlowState::restart() {
  rewind({});
  touched_.clear();
  reachable = true;
}

void FlowState::rewind(const JoinPoint& point) {
  for (; log_.size() > point.start; log_.pop_back()) {
    entries_[log_.back().first] = log_.back().second;
    touched_.push_back(log_.back().first);
  }
}

void FlowState::join_paths(const JoinPoint& point) {
  rewind(point);
  for (const auto& [key, changed] : point.changes) {
    const auto& [entry, also_unchanged] = changed;
    const Entry joined = also_unchanged ? merge(entry, entries_[key]) : entry;
    if (joined.range != entries_[key].range || joined.version != entries_[key].version)
      change(key, joined);
  }
  reachable = point.paths > 0;
}

}  // namespace cellwise::passes::numbers
