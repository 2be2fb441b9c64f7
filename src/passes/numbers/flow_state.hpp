#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "ir/function.hpp"
#include "passes/numbers/number_range.hpp"

namespace cellwise::passes::numbers {

/// The ranges of all values and variables at one point of a program. Changes go into an undo log,
/// so analysing two branches and joining them costs only as much as they change.
class FlowState {
 public:
  struct Entry {
    NumberRange range;
    /// Changes at each assignment, but not when a condition refines the range.
    int version = 0;
  };

  /// Collects the paths from one `fork` to the point where they join.
  struct JoinPoint {
    std::size_t start = 0;
    /// How much of `touched_` the paths so far have covered.
    std::size_t covered = 0;
    int paths = 0;
    /// The changed entries, joined over the paths. The flag says that some earlier path left the
    /// entry unchanged.
    std::map<int, std::pair<Entry, bool>> changes;
  };

  explicit FlowState(const ir::Function& function)
      : first_variable_(static_cast<int>(function.insts.size())),
        entries_(function.insts.size() + function.variables.size()) {}

  /// A value's key is its index.
  int key_of(int variable) const { return first_variable_ + variable; }
  const NumberRange& of(ir::Value value) const { return entries_[value.index].range; }
  const NumberRange& held_by(int variable) const { return entries_[key_of(variable)].range; }

  const Entry& operator[](int key) const { return entries_[key]; }
  /// Sets the range of a value. That needs no undo, since a value has only one definition.
  void define(int key, const NumberRange& range) { entries_[key].range = range; }
  void assign(int key, const NumberRange& range) { change(key, {range, ++clock_}); }
  void refine(int key, const NumberRange& range) { change(key, {range, entries_[key].version}); }

  JoinPoint fork() const { return {log_.size(), touched_.size()}; }
  /// Adds the current path to the join point, if the path is reachable.
  void arrive(JoinPoint& point);
  /// Undoes all changes since the fork.
  void rewind(const JoinPoint& point);
  void join_paths(const JoinPoint& point);

  /// Resets all variables to zero for another sweep. Values keep their ranges.
  void restart();

  bool reachable = true;

 private:
  void change(int key, const Entry& entry) {
    log_.emplace_back(key, std::exchange(entries_[key], entry));
    touched_.push_back(key);
  }
  Entry merge(const Entry& a, const Entry& b);

  int first_variable_;
  std::vector<Entry> entries_;
  std::vector<std::pair<int, Entry>> log_;
  /// The keys of all changes and of their undoing, in order.
  std::vector<int> touched_;
  int clock_ = 0;
};

}  // namespace cellwise::passes::numbers
