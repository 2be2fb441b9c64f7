// Values that outlive a block: variables, the results of branches and calls, changing fields.

#include <bit>
#include <limits>

#include "frontend/js/lower/memory.hpp"

namespace cellwise::js {
namespace {

/// A variable that so far has only been given `undefined` or `null` is waiting for its real type.
bool needs_tag(unsigned types) {
  return !std::has_single_bit(types) || (types & (kUndefined | kNull)) != 0;
}

}  // namespace

Slot& Memory::new_slot(Lessons::Site site) {
  Slot& slot = slots_.emplace_back(Slot{.site = site, .id = copies_.allocate()});
  admit(slot, 0);
  prepare_reference(slot);
  return slot;
}

void Memory::admit(Slot& slot, unsigned types) {
  unsigned& known = lessons_.about(slot.site).types;
  if (slot.used && (types & ~known) != 0) lessons_.must_restart = true;
  known |= types;
  const auto provide = [&](int& variable, ir::Type type) {
    if (variable < 0) variable = builder_.variable(type);
  };
  if (known == kBoolean) provide(slot.boolean, ir::kBool);
  if (known == 0 || known == kBoolean || known == kReference) return;
  provide(slot.number, ir::kNumber);
  if (needs_tag(known)) provide(slot.tag, ir::kInt32);
}

void Memory::store(Slot& slot, const Operand& operand) {
  Value value = operand.value;
  if (const auto* input = value.as<Input>()) {
    if (std::ssize(input->indices) >= parameter_of(*input).rank) value = settle(value);
  }
  admit(slot, value.types());
  slot.used = true;
  const unsigned types = lessons_.about(slot.site).types;
  if (types == kBoolean) return builder_.set(slot.boolean, arithmetic_.code(*value.as<Boolean>()));

  const auto* either = value.as<Either>();
  if (types != kReference) {
    const Value settled = settle(value);
    Number number{.known = std::numeric_limits<double>::quiet_NaN()};
    if (either != nullptr) {
      number = {either->number};
    } else if ((settled.types() & (kUndefined | kReference)) == 0) {
      number = arithmetic_.to_number({settled, operand.span});
    }
    builder_.set(slot.number, arithmetic_.code(number));
  }
  if (needs_tag(types)) {
    builder_.set(slot.tag, either != nullptr ? either->tag
                                             : builder_.integer(static_cast<int>(value.types())));
  }
  if (value.as_reference().types() == kReference) {
    store_reference(slot, {value.as_reference(), operand.span});
  }
}

Value Memory::load(Slot& slot, const Node& reader) {
  if (lessons_.about(slot.site).types == 0) admit(slot, kUndefined);
  slot.used = true;
  const unsigned types = lessons_.about(slot.site).types;
  if (types == kBoolean) return Boolean{builder_.get(slot.boolean)};
  if (types == kNumber) return Number{builder_.get(slot.number)};
  const std::optional<Value> reference = load_reference(slot, reader);
  if (types == kReference) return reference.value_or(Value{});
  Either either{types, builder_.get(slot.tag), builder_.get(slot.number)};
  if (reference) either.reference = std::make_shared<Value>(*reference);
  return either;
}

}  // namespace cellwise::js
