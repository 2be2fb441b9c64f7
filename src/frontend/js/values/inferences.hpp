#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cellwise/vocabulary.hpp"
#include "frontend/common/copy_check.hpp"
#include "frontend/common/sites.hpp"
#include "frontend/js/syntax/tree.hpp"

namespace cellwise::js {

using frontend::CopyCheck;
using frontend::kNoSite;
using frontend::Site;

/// What all the references that one slot holds must have in common.
struct Shape {
  /// `Other` covers functions and strings.
  enum class Kind : std::uint8_t { Other, Table, Record, List, Input };

  /// Describes a part of an array argument.
  struct InputPart {
    /// How many indices have been applied.
    int indices = 0;
    int rank = 0;
    int components = 0;
    bool is_flat = false;

    friend bool operator==(const InputPart&, const InputPart&) = default;
  };

  Kind kind = Kind::Other;
  /// These two describe a Table.
  std::vector<int> extents;
  std::optional<Storage> storage;
  /// The names in a Record or List.
  std::vector<std::string> fields;
  InputPart input;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// What has been inferred about the values that one slot holds.
struct SlotFacts {
  /// A set of Types.
  unsigned types = 0;
  std::optional<Shape> shape;
  /// The shape in words, for messages.
  std::string description;
  /// If this is set, a copy would be observable, so the slot points at its object instead.
  std::optional<CopyCheck::Hazard> hazard;
  /// What it may point at: the numbers of parameters, or the Sites of arrays and objects.
  std::set<int> targets;
};

/// The state of type inference, which lasts from one attempt at lowering to the next.
///
/// Code for a variable is emitted before all its assignments have been seen. When a later one shows
/// that code to be wrong, the attempt records the new fact and sets `must_restart`. Lowering
/// repeats until it reaches a fixed point, which for most kernels takes one attempt.
struct Inferences {
  SlotFacts& about(Site slot) { return slots[slot]; }

  frontend::Sites sites;
  std::map<Site, SlotFacts> slots;
  /// Expressions whose array or object must be copied, since its variable is assigned to while the
  /// old value is still in use.
  std::set<const Node*> snapshots;
  bool must_restart = false;
  /// See `Control::presence`: whether it has given a test, and whether it must give none.
  bool has_tested_presence = false;
  bool assumes_presence = false;
};

}  // namespace cellwise::js
