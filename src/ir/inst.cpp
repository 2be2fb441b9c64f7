#include "ir/inst.hpp"

#include <fmt/core.h>

#include "cellwise/error.hpp"

namespace cellwise::ir {

void Inst::reject_question() const {
  throw InternalError(fmt::format("'{}' of type {} was asked for an attribute that it lacks",
                                  info(op).name, info(type.scalar).name));
}

std::size_t hash_head(const Inst& inst) {
  constexpr std::size_t kPrime = 1000003;
  auto hash = static_cast<std::size_t>(inst.op) * kPrime + inst.type.lanes;
  for (const Value operand : inst.operands) hash = hash * kPrime + operand.index;
  // Operands distinguish most instructions. Hashing these three attributes distinguishes the rest.
  if (const auto* literal = std::get_if<attr::Literal>(&inst.attributes)) {
    hash = hash * kPrime + static_cast<std::size_t>(literal->bits);
  } else if (const auto* slot = std::get_if<attr::Slot>(&inst.attributes)) {
    hash = hash * kPrime + slot->index;
  } else if (const auto* access = std::get_if<attr::Access>(&inst.attributes)) {
    hash = hash * kPrime + access->buffer;
  }
  return hash;
}

void unexpected(Op op, std::string_view where) {
  throw InternalError(fmt::format("{} was given '{}'", where, info(op).name));
}

}  // namespace cellwise::ir
