#pragma once

#include <map>
#include <optional>
#include <vector>

#include "frontend/js/diagnostics.hpp"

namespace cellwise::js {

/// A variable that is assigned to keeps its own copy of an array or object, where JavaScript would
/// share one. That shows only if one of the two is changed and the other is read afterwards. This
/// follows the accesses in program order, and finds where that might happen.
class CopyCheck {
 public:
  using Id = int;

  struct Hazard {
    Span write;
    Span copy;
  };

  Id allocate();
  /// The part is as old as the whole.
  void backdate(Id part, Id whole) { objects_[part].allocated = objects_[whole].allocated; }
  void read(Id object);
  void write(Id object, Span span);
  void copy(Id from, Id to, Span span);

  void enter_loop();
  void leave_loop();

  /// Whether a loop makes `object` anew while one and the same `holder` lives.
  bool is_remade_during(Id object, Id holder) const {
    return objects_[object].loop_began > objects_[holder].allocated;
  }

  /// For each object that is linked by copies to a hazard.
  std::map<Id, Hazard> find_hazards();

 private:
  struct Period {
    int begin = 0;
    int end = 0;
  };

  /// A moment, and the outermost loop that repeats it for one and the same object.
  struct Event {
    int time = 0;
    int loop = -1;
  };

  struct Write {
    int time = 0;
    Span span;
  };

  struct History {
    int allocated = 0;
    /// Of the innermost loop around that.
    int loop_began = 0;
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

}  // namespace cellwise::js
