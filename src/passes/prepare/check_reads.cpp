#include "passes/prepare/check_reads.hpp"

#include <fmt/core.h>

#include "ir/rewriter.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

void require_below(Rewriter& out, Value index, Value limit, std::string message) {
  out.fault(out.op(Op::ULe, {limit, index}), std::move(message), index);
}

void check_each_axis(Rewriter& out, const Inst& read, const Parameter& array) {
  for (int axis = 0; axis < array.rank; ++axis) {
    require_below(out, out.operand(read, axis), out.extent(read.parameter(), axis),
                  fmt::format("index {{detail}} is out of range on axis {} of argument '{}'", axis,
                              array.name));
  }
}

void check_address(Rewriter& out, const Inst& read, const Parameter& array) {
  const auto indices = static_cast<int>(read.operands.size());
  Expr address = out.operand(read, 0);
  for (int i = 1; i < indices; ++i) {
    const int axis = array.rank - indices + i;
    if (axis >= 0) address = address * out.extent(read.parameter(), axis);
    address = address + out.operand(read, i);
  }
  Expr length = out.expr(out.extent(read.parameter(), 0));
  for (int axis = 1; axis < array.rank; ++axis)
    length = length * out.extent(read.parameter(), axis);
  require_below(out, address, length,
                fmt::format("flat index {{detail}} is out of range of argument '{}'", array.name));
}

}  // namespace

Function check_reads(const Function& cell) {
  return rewrite_each(cell, [&](Rewriter& out, const Inst& inst) -> std::optional<Value> {
    if (is_array_access(inst.op)) {
      const Parameter& array = cell.parameters[inst.parameter()];
      if (array.boundary == Boundary::Zero) check_each_axis(out, inst, array);
      if (array.boundary == Boundary::Flat) check_address(out, inst, array);
    }
    if (inst.op == Op::GetAt || inst.op == Op::SetAt) {
      const int length = cell.variables[inst.variable()].length;
      require_below(out, out.operand(inst, 0), out.integer(length),
                    fmt::format("a local array of {} numbers is {} out of range", length,
                                inst.op == Op::GetAt ? "read" : "written"));
    }
    return std::nullopt;
  });
}

}  // namespace cellwise::passes
