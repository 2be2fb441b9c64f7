#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "frontend/js/lower/copy_check.hpp"
#include "frontend/js/syntax/tree.hpp"

namespace cellwise::js {

/// What the references in one variable must have in common.
struct Form {
  enum class Kind : std::uint8_t { Other, Table, Record, List, Input };

  Kind kind = Kind::Other;
  /// A table's extents. For an Input, first its count of indices and then its parameter's type.
  std::vector<int> numbers;
  std::optional<Storage> storage;
  std::vector<std::string> fields;

  friend bool operator==(const Form&, const Form&) = default;
};

/// Code for a variable is emitted before all its assignments have been seen. When a later one shows
/// that code to be wrong, lowering notes what it learnt here, and starts again once it is through.
/// Most kernels take one attempt.
class Lessons {
 public:
  /// Names one call or one variable of the inlined program, alike in every attempt.
  using Site = int;

  struct Lesson {
    unsigned types = 0;
    std::optional<Form> form;
    std::string description;
    /// Why it must point at originals, and may not keep a copy.
    std::optional<CopyCheck::Hazard> hazard;
    /// The parameters, or the Sites of the originals, that it may refer to.
    std::set<int> targets;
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
