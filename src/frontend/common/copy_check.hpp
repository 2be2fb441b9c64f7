#pragma once

#include <map>
#include <optional>
#include <vector>

#include "frontend/common/source.hpp"

namespace cellwise::frontend {

/// Finds where copying an array or object differs from sharing it.
///
/// The IR has no pointers, so an assignment copies an object that the source language would share.
/// The difference is observable only if one of the two is written and the other is read afterwards.
/// The front end reports every access in program order, and then asks for such hazards.
class CopyCheck {
 public:
  using Id = int;

  /// A write that a later read should see through a shared object, but would miss in a copy.
  struct Hazard {
    Span write;
    Span copy;
  };

  Id allocate();
  /// Treats `part` as if it had been allocated together with `whole`.
  void allocate_with(Id part, Id whole) { objects_[part].allocated = objects_[whole].allocated; }
  void read(Id object);
  void write(Id object, Span span);
  void copy(Id from, Id to, Span span);

  void enter_loop();
  void leave_loop();

  /// Whether each iteration of some loop allocates `object` again while one `holder` stays alive.
  bool is_reallocated_during(Id object, Id holder) const {
    return objects_[object].loop_began > objects_[holder].allocated;
  }

  /// Maps every object that is linked by copies to a hazard to that hazard.
  std::map<Id, Hazard> find_hazards();

 private:
  /// Times are values of `clock_`, which ticks at every access.
  struct Period {
    int begin = 0;
    int end = 0;
  };

  /// An access to an object. Inside a loop, it may happen at any time during that loop.
  struct Event {
    int time = 0;
    /// The outermost enclosing loop that began after the object was allocated, or -1.
    int loop = -1;
  };

  struct Write {
    int time = 0;
    Span span;
  };

  struct History {
    int allocated = 0;
    /// When the innermost loop around the allocation began.
    int loop_began = 0;
    /// The parent in a union-find forest, whose sets are the objects that copies link.
    Id group = 0;
    std::optional<Event> first_copy;
    Span copied_at;
    Event last_read;
    std::vector<Write> writes;
  };

  Event now(Id object);
  Period period(Event event) const;
  Id group(Id object);
  std::optional<Hazard> check(const std::vector<Id>& copies) const;

  int clock_ = 0;
  std::vector<History> objects_;
  std::vector<Period> loops_;
  std::vector<int> open_loops_;
};

}  // namespace cellwise::frontend
