#pragma once

// Lowering runs the kernel at compile time. Functions, objects and the identity of arrays exist
// only then; numbers and booleans are either known or left to instructions.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "frontend/js/syntax/tree.hpp"
#include "ir/function.hpp"

namespace cellwise::js {

struct Frame;
struct Record;
struct Table;
struct Value;

/// `undefined` or `null`.
struct Nothing {
  bool null = false;
};

struct Number {
  /// Of type Number. Where it is empty, `known` holds.
  ir::Value code;
  double known = 0;
  /// Read from an array, where booleans are kept as 0 and 1.
  bool may_be_boolean = false;
};

struct Boolean {
  ir::Value code;
  bool known = false;
};

struct Text {
  std::string text;
  /// Set instead for `typeof` an Either.
  ir::Value tag;
};

/// An array argument, or a part of one.
struct Input {
  /// Where there are several, `chosen` gives the parameter's number at run time.
  std::vector<int> parameters;
  ir::Value chosen;
  std::vector<ir::Value> indices;
};

/// Names the expression that took a reference, and lives for as long as that reference does.
using Loan = std::shared_ptr<const Node*>;

/// A local array of numbers, or a row of one.
struct Local {
  Table* table = nullptr;
  /// How many indices have been applied, and the Int that they fold into.
  int depth = 0;
  ir::Value row;
  Loan loan;
};

/// An object, or an array of things other than numbers.
struct Object {
  Record* record = nullptr;
  Loan loan;
};

struct Closure {
  const Node* function = nullptr;
  Frame* frame = nullptr;

  friend bool operator==(const Closure&, const Closure&) = default;
};

/// Something that the language provides, by its path: "Math", "Math.abs", "this.thread".
struct Builtin {
  std::string path;
  bool is_function = false;
};

/// A function in a shader language.
struct Native {
  int index = 0;
};

/// One of several arrays or objects of one form, or of several functions.
struct Choice {
  ir::Value chosen;
  std::shared_ptr<const std::map<int, Value>> options;
};

/// Bits of a set, and the run-time values of `Either::tag`.
enum Type : std::uint8_t { kUndefined = 1, kNull = 2, kBoolean = 4, kNumber = 8, kReference = 16 };

/// A value whose type is known only at run time.
struct Either {
  unsigned types = 0;
  ir::Value tag;
  /// What it converts to.
  ir::Value number;
  std::shared_ptr<const Value> reference;
};

struct Value {
  std::variant<Nothing, Number, Boolean, Text, Input, Local, Object, Closure, Builtin, Native,
               Choice, Either>
      content;

  Value() = default;
  template <typename T>
    requires std::is_aggregate_v<T>
  Value(T alternative) : content(std::move(alternative)) {}

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&content);
  }

  template <typename... Ts>
  bool is() const {
    return (std::holds_alternative<Ts>(content) || ...);
  }

  /// The set of Types that it may have.
  unsigned types() const {
    if (const auto* either = as<Either>()) return either->types;
    if (const auto* nothing = as<Nothing>()) return nothing->null ? kNull : kUndefined;
    return is<Number>() ? kNumber : is<Boolean>() ? kBoolean : kReference;
  }

  /// Something of the same form that is no Choice.
  const Value& sample() const {
    return is<Choice>() ? as<Choice>()->options->begin()->second : *this;
  }

  bool is_function() const {
    const auto* builtin = sample().as<Builtin>();
    return builtin != nullptr ? builtin->is_function : sample().is<Closure, Native>();
  }

  /// For a use that JavaScript allows only on a reference.
  const Value& as_reference() const {
    const auto* either = as<Either>();
    return either != nullptr && either->reference ? *either->reference : *this;
  }
};

/// A value, and the expression that messages should blame for it.
struct Operand {
  Value value;
  Span span;
};

}  // namespace cellwise::js
