#pragma once

#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include "ir/function.hpp"
#include "passes/numbers/fact.hpp"

namespace cellwise::passes::numbers {

/// The facts at one point of a program. Changes are logged, so that going down two branches and
/// joining them costs only as much as they change.
class FlowState {
 public:
  struct Entry {
    Fact fact;
    /// Equal for as long as the value is the same one.
    int version = 0;
  };

  /// Where paths that set out from one point come together.
  struct Meeting {
    std::size_t start = 0;
    /// How much of `touched_` the paths so far have covered.
    std::size_t covered = 0;
    int paths = 0;
    /// Joined over the paths. The flag says that earlier paths left it as it was at the start.
    std::map<int, std::pair<Entry, bool>> changes;
  };

  explicit FlowState(const ir::Function& function)
      : first_variable_(static_cast<int>(function.insts.size())),
        entries_(function.insts.size() + function.variables.size()) {}

  /// A value's key is its index.
  int key_of(int variable) const { return first_variable_ + variable; }
  const Fact& of(ir::Value value) const { return entries_[value.index].fact; }
  const Fact& held_by(int variable) const { return entries_[key_of(variable)].fact; }

  const Entry& operator[](int key) const { return entries_[key]; }
  /// Not logged, for what has one definition.
  void define(int key, const Fact& fact) { entries_[key].fact = fact; }
  void assign(int key, const Fact& fact) { change(key, {fact, ++clock_}); }
  void refine(int key, const Fact& fact) { change(key, {fact, entries_[key].version}); }

  Meeting fork() const { return {log_.size(), touched_.size()}; }
  /// The current path, if it is reachable, goes there.
  void arrive(Meeting& meeting);
  /// Back to where the paths set out.
  void rewind(const Meeting& meeting);
  void meet(const Meeting& meeting);

  /// Back to where all variables are zero. What was defined stays.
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
