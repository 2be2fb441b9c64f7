#include "passes/numbers/flow_state.hpp"

namespace cellwise::passes::numbers {

FlowState::Entry FlowState::merge(const Entry& a, const Entry& b) {
  return {join(a.fact, b.fact), a.version == b.version ? a.version : ++clock_};
}

void FlowState::arrive(Meeting& meeting) {
  if (!reachable) return;
  ++meeting.paths;
  const int visit = ++clock_;
  for (std::size_t i = meeting.start; i < log_.size(); ++i) {
    const int key = log_[i].first;
    if (std::exchange(seen_[key], visit) == visit) continue;
    auto& [entry, paths] = meeting.changes[key];
    entry = ++paths == 1 ? entries_[key] : merge(entry, entries_[key]);
  }
}

void FlowState::rewind(const Meeting& meeting) {
  for (; log_.size() > meeting.start; log_.pop_back()) {
    entries_[log_.back().first] = log_.back().second;
  }
}

void FlowState::meet(const Meeting& meeting) {
  rewind(meeting);
  for (const auto& [key, changed] : meeting.changes) {
    const auto& [entry, paths] = changed;
    const Entry met = paths == meeting.paths ? entry : merge(entry, entries_[key]);
    if (met.fact != entries_[key].fact || met.version != entries_[key].version) change(key, met);
  }
  reachable = meeting.paths > 0;
}

}  // namespace cellwise::passes::numbers
