#include "passes/gradient/slice_log.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>

#include "passes/analysis/ranges.hpp"

namespace cellwise::passes::gradient {
namespace {

using namespace ir;

/// Stands for a count that only running the kernel can tell.
constexpr std::int64_t kUnknown = Interval{}.high;

/// How often a block may read a slice back.
std::int64_t most_entries(const Function& cell, const Block& block, int slice,
                          const ValueMap<Interval>& ranges) {
  std::int64_t count = 0;
  for (const Value value : block) {
    const Inst& inst = cell[value];
    std::int64_t own = std::max(most_entries(cell, inst.body, slice, ranges),
                                most_entries(cell, inst.otherwise, slice, ranges));
    if (inst.op == Op::ReadBack && inst.parameter() == slice) own = 1;
    if (is_loop(inst.op))
      own *= inst.op == Op::For && !breaks(cell, inst) ? ranges[value].high + 1 : kUnknown;
    count = std::min(count + own, kUnknown);
  }
  return count;
}

/// The kernel with no results but its slices. Without `logs`, it yields how long each would be.
class LogWriter final : public Rewriter {
 public:
  LogWriter(const Table& table, const Function& cell, const std::set<int>& slices,
            const std::map<int, int>& logs)
      : Rewriter(cell), table_(table), logs_(logs) {
    table.update(function());
    function().name += ", log";
    function().outputs.assign(logs.empty() ? slices.size() : 0, Element{Storage::Int32});
    for (const int slice : slices) positions_[slice] = variable(kInt32);
    for (const auto& [slice, log] : logs) function().parameters[log].role = Parameter::Role::Slice;
  }

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Write && !positions_.contains(inst.parameter())) return {};
    if (inst.op == Op::Yield) {
      std::vector<Value> lengths;
      for (const auto& [slice, position] : positions_) {
        if (logs_.empty()) lengths.push_back(get(position));
      }
      yield(lengths);
      return {};
    }
    const Value copied = copy(old);
    if (inst.op != Op::ReadBack) return copied;
    const int position = positions_.at(inst.parameter());
    if (logs_.empty()) {
      // It stops at a length for which no log can be made.
      set(position, min(expr(get(position)), static_cast<std::int32_t>(kUnknown - 1)) + 1);
    } else {
      write(logs_.at(inst.parameter()), next_entry(*this, table_, position), copied);
    }
    return copied;
  }

  const Table& table_;
  const std::map<int, int>& logs_;
  std::map<int, int> positions_;
};

}  // namespace

std::vector<Value> next_entry(Builder& to, const Table& table, int position) {
  const Expr entry(to, to.get(position));
  to.set(position, entry + 1);
  const Extents grid = table.grid();
  Expr cell = entry.like(0);
  for (int axis = 0; const Value each : Draft::own_coordinates(to, table, std::ssize(grid)))
    cell = cell * to.uniform(grid[axis++]) + each;
  return {entry, cell};
}

std::map<int, int> log_slices(Table& table, const Piece& kernel, std::vector<Launch>& launches) {
  std::set<int> slices;
  walk(kernel.cell, [&](Value, const Inst& inst) {
    if (inst.op == Op::ReadBack) slices.insert(inst.parameter());
  });
  if (slices.empty()) return {};

  const auto bound_for = [shared = std::make_shared<const Piece>(kernel),
                          x = table.first_coordinate()](int slice) {
    return [=](const Ranges& ranges) {
      const auto known = analyze_ranges(shared->cell, Table::over(ranges, shared->grid, x));
      return most_entries(shared->cell, shared->cell.body, slice, known);
    };
  };
  // A bound that follows from the type of some data may be far too large.
  const bool is_foreseen = std::ranges::all_of(slices, [&](int slice) {
    constexpr double kMostForeseen = 1 << 26;
    const double longest = std::max(kMostForeseen / table.typical_count(kernel.grid), 1.0);
    const auto bound = static_cast<double>(bound_for(slice)(table.typical(kernel.grid).ranges));
    return bound < kUnknown &&
           bound <= std::max(longest, 16 * table.typical_count(table.extents_of(slice)) /
                                          table.typical_count(kernel.grid));
  });

  std::vector<int> lengths;
  lengths.reserve(slices.size());
  for (const int slice : slices)
    lengths.push_back(is_foreseen ? table.add_size(bound_for(slice)) : table.add_measured_size());
  if (!is_foreseen) {
    launches.push_back(table.close({LogWriter(table, kernel.cell, slices, {}).run(), kernel.grid},
                                   std::vector(slices.size(), kNone)));
    launches.back().measured = lengths;
  }
  std::map<int, int> logs;
  const int cells = table.add_product(kernel.grid);
  for (int i = 0; const int slice : slices) {
    logs[slice] =
        table.add_array("log", {promoted(table[slice].element.storage)}, {lengths[i++], cells});
  }
  launches.push_back(
      table.close({LogWriter(table, kernel.cell, slices, logs).run(), kernel.grid}, {}));
  return logs;
}

}  // namespace cellwise::passes::gradient
