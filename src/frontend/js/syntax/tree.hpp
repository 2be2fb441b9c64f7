#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frontend/js/source.hpp"

namespace cellwise::js {

/// In the comments, parentheses hold the children, of which those marked `?` may be null, and
/// brackets hold `Node::text`. A pattern is a Name, or an Array or Object of patterns, in which an
/// Assign gives a default value.
enum class Kind : std::uint8_t {
  // clang-format off
  Number, Boolean, Null, This,
  String,       ///< [contents]
  Name,         ///< [name]
  Array,        ///< (element?...)
  Object,       ///< (Property or Spread...)
  Property,     ///< (key, value)
  Spread,       ///< (operand)
  Function,     ///< (parameter..., Block) [name]
  Arrow,        ///< As Function.
  Member,       ///< (object, key) ["?." if optional]
  Call,         ///< (callee, argument...) ["new", or "?." if optional]
  Prefix,       ///< (operand) [operator]
  Postfix,      ///< (operand) [operator]
  Chain,        ///< (first, Operation...): binary operators, flat so that long sums do not nest
  Operation,    ///< (right operand) [operator]
  Conditional,  ///< (test, if true, if false)
  Assign,       ///< (target, value) [operator without its '=']
  Sequence,     ///< (expression...)

  Block,        ///< (statement...). An expression serves as a statement.
  Declaration,  ///< (Declarator...) [let, const, var or function]
  Declarator,   ///< (pattern, value?)
  If,           ///< (test, then, otherwise?)
  For,          ///< (start?, test?, step?, body): also `while`
  ForOf,        ///< (Declaration or pattern, array, body)
  DoWhile,      ///< (body, test)
  Switch,       ///< (value, Case...)
  Case,         ///< (test?, statement...)
  Label,        ///< (statement) [label]
  Break,        ///< [label]
  Continue,     ///< [label]
  Return,       ///< (value?)
  // clang-format on
};

struct Node;

/// What a name stands for.
struct Symbol {
  enum class Role : std::uint8_t { Parameter, Var, Let, Const, Function };

  std::string name;
  Role role = Role::Let;
  /// The function that it belongs to; null at the top level.
  const Node* owner = nullptr;
  /// A Declarator, or the Name of a parameter.
  const Node* declaration = nullptr;
  /// It is assigned to, or declared twice, or its declaration may be skipped. It then needs a slot.
  bool varies = false;
};

struct Node {
  Kind kind = Kind::Null;
  Span span;
  std::string text;
  std::vector<Node*> children;
  double number = 0;
  /// What a Name refers to, if the program declares it.
  const Symbol* symbol = nullptr;
  /// What a function, Block, loop or Switch declares.
  std::vector<const Symbol*> symbols;

  const Node& operator[](std::size_t index) const { return *children[index]; }
  bool is_function() const { return kind == Kind::Function || kind == Kind::Arrow; }
};

/// A parsed kernel with its helpers. It uses deques so that pointers into them stay valid.
struct Program {
  std::deque<Source> sources;
  std::deque<Node> nodes;
  std::deque<Symbol> symbols;

  const Node* kernel = nullptr;
  std::string name;
  std::vector<std::string> parameters;
  /// This is appended to the message of any error in lowering.
  std::string note;
  std::map<std::string, const Symbol*> globals;
  /// Every `name` that stands in some `object.name = ...`. Only such fields need slots.
  std::set<std::string> assigned_properties;
};

}  // namespace cellwise::js
