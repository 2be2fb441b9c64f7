#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "frontend/js/syntax/tree.hpp"

namespace cellwise::js {

/// Code for a variable is emitted before all its assignments have been seen. When a later one shows
/// that code to be wrong, lowering notes what it learnt here, and starts again once it is through.
/// Most kernels take one attempt.
class Lessons {
 public:
  /// Names one call or one variable of the inlined program, alike in every attempt.
  using Site = int;

  struct Lesson {
    /// The Types that a variable holds, and the array arguments that it refers to.
    unsigned types = 0;
    std::set<int> parameters;
  };

  Site site(Site parent, const Node* node, const std::string& part = {}) {
    return sites_.try_emplace({parent, node, part}, sites_.size() + 1).first->second;
  }

  Lesson& about(Site variable) { return lessons_[variable]; }

  /// Expressions whose array or object must be copied, since its variable is assigned to while the
  /// old value is still in use.
  std::set<const Node*> snapshots;
  bool must_restart = false;

 private:
  std::map<std::tuple<Site, const Node*, std::string>, Site> sites_;
  std::map<Site, Lesson> lessons_;
};

}  // namespace cellwise::js
