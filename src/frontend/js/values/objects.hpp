#pragma once

// The compile-time records behind arrays, objects and variables that change.

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontend/js/values/inferences.hpp"
#include "frontend/js/values/value.hpp"

namespace cellwise::js {

/// What distinguishes an array or object from another with the same contents.
struct Identity {
  CopyCheck::Id id = 0;
  /// Where it was allocated. Only the first object of a site has one, and can be pointed at.
  Site site = kNoSite;
  /// It was made at the top level, so all cells share it and none may change it.
  bool shared = false;
  std::vector<std::weak_ptr<const Node*>> borrows;
};

/// A rectangular array of numbers. Each Local that refers to it says where its numbers lie.
struct Table : Identity {
  /// The element type, if it is a typed array.
  std::optional<Storage> storage;
  bool was_given_booleans = false;
};

/// A place for a value that must outlive a block or an iteration. Its IR variables are declared as
/// its types become known, and are -1 until then.
struct Slot {
  Site site = kNoSite;
  /// Code that depends on its types has been emitted, so a further type needs another attempt.
  bool used = false;
  int boolean = -1;
  int number = -1;
  int tag = -1;
  /// See Number.
  bool is_from_booleans = false;
  /// The slot's own array or object. If it has none, the variable `chosen` says which argument,
  /// object or function the slot points at.
  std::optional<Value> copy;
  int chosen = -1;
  /// The variables that hold the indices of a row of an argument.
  std::vector<int> indices;
  std::vector<Value> functions;
  /// How many loops were running when it was made.
  int loop_depth = 0;
  /// The variable that says how long its function is valid; see slots.cpp.
  int lifetime = -1;
  /// A reference has been loaded from it, so a further target needs another attempt.
  bool was_loaded = false;
  CopyCheck::Id id = 0;
};

/// A field has a slot if it may change, and otherwise a value.
struct Field {
  std::string name;
  Value value;
  Slot* slot = nullptr;
};

/// An object, or a list: an array of things other than numbers.
struct Record : Identity {
  std::vector<Field> fields;
  /// The fields of a list are named "0", "1" and so on.
  bool is_list = false;
  /// The region in which the fields' values were computed.
  frontend::Regions::Id region = frontend::Regions::kNone;
  std::map<std::string, std::size_t> positions;
  /// How many loops lie around its literal.
  int loop_depth = 0;

  const Field* find(const std::string& name) const {
    const auto found = positions.find(name);
    return found == positions.end() ? nullptr : &fields[found->second];
  }
};

inline bool is_array(const Value& given) {
  const Value& value = given.representative();
  return value.is<Input, Local>() || (value.is<Object>() && value.as<Object>()->record->is_list);
}

/// Whether the index is a constant that lies outside an array of this length.
inline bool is_known_outside(const Number& index, std::ptrdiff_t length) {
  const bool is_inside = index.known > -1 && index.known < static_cast<double>(length);
  return !index.code && !is_inside;
}

}  // namespace cellwise::js
