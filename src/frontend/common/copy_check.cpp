#include "frontend/common/copy_check.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace cellwise::frontend {

CopyCheck::Id CopyCheck::allocate() {
  const auto id = static_cast<Id>(objects_.size());
  objects_.push_back({++clock_, open_loops_.empty() ? 0 : loops_[open_loops_.back()].begin, id});
  return id;
}

CopyCheck::Event CopyCheck::now(Id object) {
  const auto loop = std::ranges::find_if(
      open_loops_, [&](int each) { return loops_[each].begin > objects_[object].allocated; });
  return {++clock_, loop == open_loops_.end() ? -1 : *loop};
}

CopyCheck::Period CopyCheck::period(Event event) const {
  return event.loop < 0 ? Period{event.time, event.time} : loops_[event.loop];
}

CopyCheck::Id CopyCheck::group(Id object) {
  while (objects_[object].group != object) {
    object = objects_[object].group = objects_[objects_[object].group].group;
  }
  return object;
}

void CopyCheck::read(Id object) { objects_[object].last_read = now(object); }

void CopyCheck::write(Id object, Span span) { objects_[object].writes.push_back({++clock_, span}); }

void CopyCheck::copy(Id from, Id to, Span span) {
  for (const Id object : {from, to}) {
    if (objects_[object].first_copy) continue;
    objects_[object].first_copy = now(object);
    objects_[object].copied_at = span;
  }
  read(from);
  objects_[group(from)].group = group(to);
}

void CopyCheck::enter_loop() {
  open_loops_.push_back(static_cast<int>(loops_.size()));
  loops_.push_back({++clock_});
}

void CopyCheck::leave_loop() {
  loops_[open_loops_.back()].end = ++clock_;
  open_loops_.pop_back();
}

std::map<CopyCheck::Id, CopyCheck::Hazard> CopyCheck::find_hazards() {
  std::map<Id, std::vector<Id>> groups;
  for (Id object = 0; object < std::ssize(objects_); ++object) {
    if (objects_[object].first_copy) groups[group(object)].push_back(object);
  }
  std::map<Id, Hazard> hazards;
  for (const auto& [leader, copies] : groups) {
    const std::optional<Hazard> hazard = check(copies);
    if (!hazard) continue;
    for (const Id object : copies) hazards.emplace(object, *hazard);
  }
  return hazards;
}

std::optional<CopyCheck::Hazard> CopyCheck::check(const std::vector<Id>& copies) const {
  const auto shared_since = [&](Id object) { return period(*objects_[object].first_copy).begin; };
  std::map<int, std::pair<Id, Span>> shared_writes;
  for (const Id object : copies) {
    for (const Write& write : objects_[object].writes) {
      if (write.time > shared_since(object)) shared_writes[write.time] = {object, write.span};
    }
  }
  for (const Id reader : copies) {
    const int until = period(objects_[reader].last_read).end;
    for (auto write = shared_writes.lower_bound(shared_since(reader));
         write != shared_writes.end() && write->first < until; ++write) {
      const auto& [writer, span] = write->second;
      if (writer != reader) return Hazard{span, objects_[reader].copied_at};
    }
  }
  return std::nullopt;
}

}  // namespace cellwise::frontend
