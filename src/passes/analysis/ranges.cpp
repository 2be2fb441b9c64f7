#include "passes/analysis/ranges.hpp"

#include <bit>

namespace cellwise::passes {
namespace {

using namespace ir;
using std::int64_t;

Interval stored_range(Storage storage) {
  return size_of(storage) >= 4 ? Interval{} : ir::range_of(storage);
}

int64_t magnitude(Interval a) { return std::max(-a.low, a.high); }

Interval quotient(Interval a, Interval b) {
  if (b.low <= 0) return {-magnitude(a), magnitude(a)};
  return {std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)};
}

Interval remainder(Interval a, Interval b) {
  const int64_t most = std::max<int64_t>(magnitude(b) - 1, 0);
  return intersection(hull(a, Interval::point(0)), {-most, most});
}

Interval shifted(Op op, Interval a, Interval count) {
  if (!count.is_point()) {
    return op == Op::Shl || (op == Op::UShr && a.low < 0) ? Interval{}
                                                          : hull(a, Interval::point(0));
  }
  const int64_t bits = count.low & 31;
  if (op == Op::Shl) return a * Interval::point(int64_t{1} << bits);
  if (op == Op::Shr || a.low >= 0 || bits == 0) return {a.low >> bits, a.high >> bits};
  return {0, int64_t{0xFFFFFFFF} >> bits};
}

Interval of_arithmetic(Op op, Interval a, Interval b) {
  const bool natural = a.low >= 0 && b.low >= 0;
  const Interval least{std::min(a.low, b.low), std::min(a.high, b.high)};
  const Interval greatest{std::max(a.low, b.low), std::max(a.high, b.high)};
  switch (op) {
    case Op::Add: return a + b;
    case Op::Sub: return a - b;
    case Op::Mul: return a * b;
    case Op::Div: return quotient(a, b);
    case Op::UDiv: return natural ? quotient(a, b) : Interval{};
    case Op::Rem: return remainder(a, b);
    case Op::URem: return b.low >= 0 ? remainder(a.low >= 0 ? a : Interval{0}, b) : Interval{};
    case Op::Min: return least;
    case Op::Max: return greatest;
    case Op::Shl:
    case Op::Shr:
    case Op::UShr: return shifted(op, a, b);
    case Op::UMin:
    case Op::And:
      if (natural) return {0, least.high};
      return greatest.low >= 0 ? Interval{0, a.low >= 0 ? a.high : b.high} : Interval{};
    case Op::Or:
    case Op::Xor: {
      if (!natural) return {};
      const auto bound = std::bit_ceil(static_cast<std::uint64_t>(greatest.high) + 1);
      return {0, static_cast<int64_t>(bound) - 1};
    }
    case Op::Neg: return -a;
    case Op::Abs: return {0, magnitude(a)};
    case Op::Clz: return {0, 32};
    case Op::UMax:
    case Op::Not:
    case Op::Bitcast:
    case Op::Select:
    case Op::ULt:
    case Op::ULe:
    case Op::IntToFloat:
    case Op::UintToFloat:
    case ANY_SIGNED_COMPARISON:
    case ANY_FLOAT_ONLY:
    case ANY_NUMBER_CONVERSION:
    case ANY_RESIZING:
    case ANY_STRUCTURAL: break;
  }
  return {};
}

/// A masked load may also give zero.
Interval of_entries(const std::vector<std::int32_t>& table, Interval addresses, bool is_masked) {
  constexpr int kMaxEntries = 256;
  const auto [low, high] = intersection(addresses, {0, std::ssize(table) - 1});
  if (low > high || high - low >= kMaxEntries) return {};
  const auto [least, most] = std::minmax_element(table.begin() + low, table.begin() + high + 1);
  return hull({*least, *most}, Interval::point(is_masked ? 0 : *least));
}

}  // namespace

const std::vector<std::int32_t>* table_of(const Function& function, const Inst& load) {
  const Buffer& buffer = function.buffers[load.buffer()];
  if (buffer.role != Buffer::Role::Input || buffer.index >= std::ssize(function.parameters) ||
      buffer.width != 1 || load.stride() != 0) {
    return nullptr;
  }
  const std::vector<std::int32_t>& table = function.parameters[buffer.index].table;
  return table.empty() ? nullptr : &table;
}

Interval exact_range(const Function& function, const Inst& inst, const Inst* cells,
                     const Assumptions& assumed, const RangeOf& range_of) {
  if (inst.type.scalar != Scalar::Int32) return {};
  const auto operand = [&](int index) { return range_of(inst.operands[index]); };
  if (inst.op == Op::Select) return hull(operand(1), operand(2));
  const auto of_data = [&](Storage storage) {
    const Interval stored = stored_range(storage);
    return assumed.data_is_natural ? Interval{0, stored.high} : stored;
  };
  switch (inst.op) {
    case ANY_ELEMENTWISE: return of_arithmetic(inst.op, operand(0), range_of(inst.operands.back()));
    case Op::Constant: return Interval::point(inst.bits());
    case Op::Uniform: return assumed.ranges[inst.slot()];
    case Op::Cell:
      if (cells == nullptr) return assumed.coordinates(inst.axis());
      return range_of(cells->operands[inst.axis()]) +
             Interval{0, function.shapes[cells->shape()].axes[inst.axis()].span() - 1};
    case Op::GroupId: {
      const Interval grid = assumed.coordinates(inst.axis());
      return {0, (grid.high - grid.low) / function.group.cells[inst.axis()]};
    }
    case Op::ThreadId: return {0, function.group.threads[inst.axis()] - 1};
    case Op::For: return {0, std::max<int64_t>(operand(0).high - 1, 0)};
    case Op::Iota: return {0, inst.type.lanes - 1};
    case Op::Splat: return operand(0);
    case Op::ReadBack:
    case Op::Read: return of_data(function.parameters[inst.parameter()].element.storage);
    case Op::Load:
      if (const auto* table = table_of(function, inst))
        return of_entries(*table, operand(0), static_cast<bool>(mask_of(inst)));
      return of_data(function.buffers[inst.buffer()].storage);
    // These operations may give any Int.
    case ANY_VARIABLE_ACCESS:
    case ANY_SCHEDULING:
    case ANY_COOPERATION:
    case Op::Coordinate:
    case Op::Extent:
    case Op::Opaque:
    case Op::Call:
    case Op::CompareExchange:
    case Op::Pack:
    case Op::Extract:
    case Op::Shuffle:
    case Op::Reduce:
    // These operations never give an Int.
    case Op::Any:
    case Op::If:
    case Op::Scope:
    case Op::Loop:
    case Op::Exit:
    case Op::BreakIf:
    case Op::Fault:
    case Op::Yield:
    case Op::Write:
    case Op::Store:
    case Op::Atomic:
    case Op::Prefetch: break;
  }
  return {};
}

ValueMap<Interval> analyze_ranges(const Function& function, const Assumptions& assumed) {
  ValueMap<Interval> ranges(function);
  const RangeOf range_of = [&](Value value) { return wrapped(ranges[value]); };
  const Inst* cells = nullptr;
  walk(function, [&](Value value, const Inst& inst) {
    if (inst.op == Op::Cells) cells = &inst;
    ranges[value] = exact_range(function, inst, cells, assumed, range_of);
  });
  return ranges;
}

}  // namespace cellwise::passes
