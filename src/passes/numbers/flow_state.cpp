#include "passes/numbers/flow_state.hpp"

namespace cellwise::passes::numbers {

FlowState::Entry FlowState::merge(const Entry& a, const Entry& b) {
  return {join(a.fact, b.fact), a.version == b.version ? a.version : ++clock_};
}

void FlowState::arrive(Meeting& meeting) {
  if (!reachable) return;
  for (; meeting.covered < touched_.size(); ++meeting.covered) {
    const int key = touched_[meeting.covered];
    const auto [change, is_new] =
        meeting.changes.try_emplace(key, entries_[key], meeting.paths > 0);
    if (!is_new) change->second.first = merge(change->second.first, entries_[key]);
  }
  ++meeting.paths;
}

void FlowState::restart() {
  rewind({});
  touched_.clear();
  reachable = true;
}

void FlowState::rewind(const Meeting& meeting) {
  for (; log_.size() > meeting.start; log_.pop_back()) {
    entries_[log_.back().first] = log_.back().second;
    touched_.push_back(log_.back().first);
  }
}

void FlowState::meet(const Meeting& meeting) {
  rewind(meeting);
  for (const auto& [key, changed] : meeting.changes) {
    const auto& [entry, also_unchanged] = changed;
    const Entry met = also_unchanged ? merge(entry, entries_[key]) : entry;
    if (met.fact != entries_[key].fact || met.version != entries_[key].version) change(key, met);
  }
  reachable = meeting.paths > 0;
}

}  // namespace cellwise::passes::numbers
