#pragma once

// Lowering is partial evaluation: it interprets the kernel, and emits instructions for whatever it
// cannot compute yet. Functions, objects and the identity of arrays exist only at compile time.
// A number or boolean is either a known constant or the result of an instruction.

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "frontend/common/environment.hpp"
#include "frontend/common/local_arrays.hpp"
#include "frontend/js/syntax/tree.hpp"
#include "ir/function.hpp"

namespace cellwise::js {

struct Record;
struct Table;
struct Value;

/// `undefined` or `null`.
struct Nullish {
  bool null = false;
};

struct Number {
  /// An instruction of type Number. If it is empty, the number is the constant `known`.
  ir::Value code;
  double known = 0;
  /// It was read from an array, where booleans are kept as 0 and 1.
  bool may_be_boolean = false;
  /// That array was given booleans, so a variable that takes the number goes on treating it as one.
  bool is_from_booleans = false;
};

struct Boolean {
  ir::Value code;
  bool known = false;
};

struct Text {
  std::string text;
  /// The result of `typeof` on a Tagged value has that value's tag here, and no text.
  ir::Value tag;
};

/// An array argument, or a part of one.
struct Input {
  /// The parameters that it may refer to. If there are several, `chosen` says which at run time.
  std::vector<int> parameters;
  ir::Value chosen;
  std::vector<ir::Value> indices;
  /// See js::Argument.
  bool is_single = false;
};

/// Every copy of a reference shares this token, which names the expression that produced it. The
/// array or object keeps a weak pointer to it, and so can tell whether the reference is still live.
using Borrow = std::shared_ptr<const Node*>;

/// A local array of numbers, or a row of one.
struct Local {
  Table* table = nullptr;
  frontend::LocalArray array;
  Borrow borrow;
};

/// An object, or an array of things other than numbers.
struct Object {
  Record* record = nullptr;
  Borrow borrow;
};

struct Closure {
  const Node* function = nullptr;
  frontend::FrameId frame = frontend::kTopLevelFrame;
  /// How many loops lie around the innermost variable that it captures.
  int loop_depth = 0;
  /// If this is not empty, it says whether those variables belong to an iteration that has ended.
  ir::Value is_expired;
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

/// One of several functions, or of several arrays or objects of one shape. `chosen` holds the key
/// of the option at run time.
struct Choice {
  ir::Value chosen;
  std::shared_ptr<const std::map<int, Value>> options;
};

/// A set of types is a mask of these bits, and `Tagged::tag` is one of them.
enum Type : std::uint8_t { kUndefined = 1, kNull = 2, kBoolean = 4, kNumber = 8, kReference = 16 };

/// A value whose type is known only at run time.
struct Tagged {
  unsigned types = 0;
  ir::Value tag;
  /// The value converted to a number.
  ir::Value number;
  /// The array, object or function that it is when the tag is kReference.
  std::shared_ptr<const Value> reference;
};

struct Value {
  std::variant<Nullish, Number, Boolean, Text, Input, Local, Object, Closure, Builtin, Native,
               Choice, Tagged>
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
    if (const auto* tagged = as<Tagged>()) return tagged->types;
    if (const auto* nullish = as<Nullish>()) return nullish->null ? kNull : kUndefined;
    return is<Number>() ? kNumber : is<Boolean>() ? kBoolean : kReference;
  }

  /// The first option of a Choice, which has the shape of all its options, or else this value.
  const Value& representative() const {
    return is<Choice>() ? as<Choice>()->options->begin()->second : *this;
  }

  bool is_function() const {
    const auto* builtin = representative().as<Builtin>();
    return builtin != nullptr ? builtin->is_function : representative().is<Closure, Native>();
  }

  /// The reference inside a Tagged value, for a use that JavaScript allows only on a reference.
  const Value& as_reference() const {
    const auto* tagged = as<Tagged>();
    return tagged != nullptr && tagged->reference ? *tagged->reference : *this;
  }
};

/// A value, and the expression that messages should blame for it.
struct Operand {
  Value value;
  Span span;
};

using Arguments = std::span<const Operand>;

}  // namespace cellwise::js
