#include "runtime/group/accumulators.hpp"

#include <fmt/core.h>

#include "ir/evaluate.hpp"
#include "runtime/built_kernel.hpp"
#include "runtime/copies.hpp"

namespace cellwise::runtime::group {
namespace {

using ir::Expr;
using ir::Op;

ir::Function write_join(const AnyArray& given, const WrittenParameter& parameter) {
  ir::CellBuilder builder("join members");
  builder.function().math = MathMode::Strict;
  const Element element = given.element();
  const int rank = std::max(given.rank(), 1);
  const int array = builder.take_array(element, rank);
  ir::Exprs numbers = builder.read_element(array, builder.own_indices(rank));
  const int rows = builder.take_array({element.storage}, 2);

  const bool has_keys = parameter.encoding == passes::Encoding::Key;
  const auto encoded = [&](Expr number) {
    return has_keys ? passes::to_key(number, element.storage, parameter.role) : number;
  };
  for (int i = 0; Expr & number : numbers) {
    const Expr position = builder.expr(builder.flat_cell()) * element.components + i++;
    const Expr start = encoded(number);
    const int total = builder.variable(start.type());
    builder.set(total, start);
    builder.repeat(builder.extent(rows, 0), [&](ir::Value row) {
      const Expr term = encoded(builder.expr(builder.read(rows, {row, position})));
      builder.set(total, term.apply(ir::join_of(parameter.role), builder.get(total)));
    });
    number = builder.expr(builder.get(total));
    if (has_keys) number = passes::from_key(number, element.storage);
  }
  return builder.finish({element}, numbers);
}

}  // namespace

AnyArray blank_accumulator(const AnyArray& given, ir::Parameter::Role role, const Device& member) {
  const Storage storage = given.element().storage;
  const Op join = ir::join_of(role);
  const ir::Bits identity = !is_unsigned(storage)
                                ? ir::identity_of(join, ir::type_of(storage).scalar)
                            : join == Op::Min ? -1
                                              : 0;
  return filled(member, given.shape(), given.element(), identity);
}

AnyArray join_accumulators(const AnyArray& given, const AnyArray& rows,
                           const WrittenParameter& parameter) {
  const std::string key = fmt::format("join members {} {} {}", static_cast<int>(parameter.role),
                                      describe(given.element()), given.rank());
  return built_kernel(key, [&] { return write_join(given, parameter); })
      .call(std::array<Argument, 2>{given, rows})[0];
}

}  // namespace cellwise::runtime::group
