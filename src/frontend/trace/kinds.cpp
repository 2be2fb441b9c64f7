#include "frontend/trace/kinds.hpp"

namespace cellwise::trace {
namespace {

using ir::Expr;
using ir::Op;

int bits_in(Storage storage) { return static_cast<int>(size_of(storage)) * 8; }

Expr saturate(Expr real, Storage to) {
  if (to == Storage::Uint32) return real.apply(Op::FloatToUint);
  const Expr whole = real.apply(Op::FloatToInt);
  if (to == Storage::Int32) return whole;
  const auto [low, high] = ir::range_of(to);
  return min(max(whole, static_cast<std::int32_t>(low)), static_cast<std::int32_t>(high));
}

Expr wrap(Expr whole, Storage to) {
  const int spare = 32 - bits_in(to);
  if (spare == 0) return whole;
  if (is_unsigned(to)) return whole & static_cast<std::int32_t>(ir::range_of(to).high);
  return (whole << spare) >> spare;
}

}  // namespace

ir::Type type_of(Kind kind) {
  return kind == Kind::Bool ? ir::kBool : ir::type_of(storage_of(kind));
}

Storage storage_of(Kind kind) {
  return kind == Kind::Bool ? Storage::Int32 : static_cast<Storage>(kind);
}

Kind kind_of(Storage storage) { return static_cast<Kind>(storage); }

Expr convert(Expr value, Kind from, Kind to) {
  if (from == to) return value;
  if (to == Kind::Bool) return value.apply(Op::Ne, 0);
  if (from == Kind::Bool) {
    return select(value, to == Kind::Float32 ? value.like(1.0F) : value.like(1), 0);
  }
  if (from == Kind::Float32) return saturate(value, storage_of(to));
  if (to != Kind::Float32) return wrap(value, storage_of(to));
  return value.apply(from == Kind::Uint32 ? Op::UintToFloat : Op::IntToFloat);
}

}  // namespace cellwise::trace
