#pragma once

#include <optional>
#include <string>

#include "frontend/js/lower/context.hpp"
#include "frontend/js/lower/globals.hpp"

namespace cellwise::js {

/// The name that a key stands for. A key that is not a constant is refused.
std::string key_name(const Operand& key);

/// Reads and writes `object.name` and `array[index]`.
class Members {
 public:
  Members(Context& context, Globals& globals) : context_(context), globals_(globals) {}

  /// Refuses a member that does not exist.
  Value read(const Operand& given, const Operand& key, const Node& reader);
  /// Empty where there is no member of that name.
  std::optional<Value> property(const Value& object, const std::string& name, const Node& reader);
  void write(const Operand& given, const Operand& key, const Operand& value, const Node& node);

  /// Refuses the first read of a member of a variable that was never given an array or object.
  /// Call it only when type inference is complete.
  void check_postponed() const;

 private:
  struct Access {
    Operand object;
    Operand key;
  };

  Number to_index(const Operand& key);
  [[noreturn]] void refuse_property(const Operand& object, const Operand& key) const;

  Context& context_;
  Arithmetic& arithmetic_ = context_.arithmetic;
  Heap& heap_ = context_.heap;
  Slots& slots_ = context_.slots;
  Arrays& arrays_ = context_.arrays;
  Operands& operands_ = context_.operands;
  Globals& globals_;

  std::optional<Access> postponed_;
};

}  // namespace cellwise::js
