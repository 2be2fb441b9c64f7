#include "passes/gradient/margins.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/gradient/product_form.hpp"

namespace cellwise::passes::gradient {
namespace {

using namespace ir;

/// An array with margins may have this many times as many elements as the original and the grid,
/// and the second number more.
constexpr double kMostGrowth = 2;
constexpr double kSpareElements = 4096;

bool is_affine(const Survey& survey, Value index) {
  return survey.range(index).fits_int() && !survey.dependence(index).on_data &&
         affine_form(survey, index).opaque == 0;
}

/// The number whose clamp to the extent is the element that an index reaches, or an empty value.
Value unclamped(const Survey& survey, Value index, int extent, Boundary rule) {
  bool has_floor = rule == Boundary::Clamp;
  bool has_ceiling = has_floor;
  for (bool has_found = true; has_found;) {
    const Inst& inst = survey[index];
    has_found = false;
    for (int side = 0; side < 2 && !has_found; ++side) {
      const bool is_floor =
          inst.op == Op::Max && constant_of(survey.cell(), inst.operands[side]) == 0;
      const bool is_ceiling =
          inst.op == Op::Min && survey.equals_extent(inst.operands[side], extent, -1);
      has_found = is_floor || is_ceiling;
      has_floor = has_floor || is_floor;
      has_ceiling = has_ceiling || is_ceiling;
      if (has_found) index = inst.operands[1 - side];
    }
  }
  const bool is_clamped = (has_floor || survey.range(index).low >= 0) &&
                          (has_ceiling || survey.stays_below(index, extent));
  return is_clamped && is_affine(survey, index) ? index : Value{};
}

struct Redirection {
  Margins margins;
  /// For each access, its indices before any clamp.
  std::map<Value, Block> accesses;
};

/// Without `takes_clamps`, the margins stand for the array's own rule.
std::optional<Redirection> plan_redirection(Table& table, const Survey& survey, int original,
                                            const Block& accesses, bool takes_clamps) {
  const Parameter array = table[original];
  Extents extents = table.extents_of(original);
  Redirection plan{{original, 0, std::vector(array.rank, kNone)}};
  std::vector<bool> has_margin(array.rank);
  for (const Value access : accesses) {
    Block& raw = plan.accesses[access];
    for (int axis = 0; axis < array.rank; ++axis) {
      const Value given = survey[access].operands[axis];
      const Value index =
          raw.emplace_back(takes_clamps ? unclamped(survey, given, extents[axis], array.boundary)
                           : is_affine(survey, given) ? given
                                                      : Value{});
      if (index && survey.axes(index) != 0 && !survey.stays_within(index, extents[axis]))
        has_margin[axis] = true;
    }
  }
  std::erase_if(plan.accesses, [&](const auto& entry) {
    for (int axis = 0; axis < array.rank; ++axis) {
      if (has_margin[axis] && !entry.second[axis]) return true;
    }
    return false;
  });
  if (plan.accesses.empty() || std::ranges::count(has_margin, true) == 0) return std::nullopt;

  const auto shared = std::make_shared<const Piece>(survey.piece());
  const auto reach_along = [&](int axis) {
    return [shared, axis, all = plan.accesses, x = table.first_coordinate()](const Ranges& ranges) {
      const auto known = analyze_ranges(shared->cell, Table::over(ranges, shared->grid, x));
      Interval covered = Interval::point(0);
      for (const auto& [access, raw] : all) covered = hull(covered, known[raw[axis]]);
      return covered;
    };
  };

  // This comes before any size is added, since each call must be able to hold all of those.
  double padded = 1;
  for (int axis = 0; axis < array.rank; ++axis) {
    if (!has_margin[axis]) {
      padded *= table.typical_count({extents[axis]});
      continue;
    }
    const auto [low, high] = reach_along(axis)(table.typical(shared->grid).ranges);
    padded *= static_cast<double>(high) - static_cast<double>(low) + 1;
  }
  const double plain = table.typical_count(extents) + table.typical_count(shared->grid);
  if (padded > kMostGrowth * plain + kSpareElements) return std::nullopt;

  for (int axis = 0; axis < array.rank; ++axis) {
    if (!has_margin[axis]) continue;
    const auto reach = reach_along(axis);
    const int before = plan.margins.before[axis] =
        table.add_size([reach](const Ranges& ranges) { return -reach(ranges).low; }, 0);
    extents[axis] = table.add_size([reach, before](const Ranges& ranges) {
      return ranges[before].high + reach(ranges).high + 1;
    });
  }
  plan.margins.padded = table.add_array("padded", array.element, extents);
  return plan;
}

class Redirector final : public Rewriter {
 public:
  Redirector(const Survey& survey, const std::vector<Redirection>& plans)
      : Rewriter(survey.cell()), survey_(survey), table_(survey.table()), plans_(plans) {
    table_.update(function());
    for (const Redirection& each : plans)
      function().parameters[each.margins.padded].role =
          source().parameters[each.margins.original].role;
  }

 private:
  Value rewrite(Value old) override {
    const auto plan = std::ranges::find_if(
        plans_, [&](const Redirection& each) { return each.accesses.contains(old); });
    if (plan == plans_.end()) return copy(old);
    const auto& [original, padded, before] = plan->margins;
    Inst moved = translate(source()[old]);
    moved.edit<attr::Element>().parameter = padded;
    for (int axis = 0; axis < std::ssize(before); ++axis) {
      Value& index = moved.operands[axis];
      const int size = table_.extents_of(original)[axis];
      if (before[axis] != kNone) {
        index = expr(mapped(plan->accesses.at(old)[axis])) + uniform(before[axis]);
      } else if (!survey_.stays_within(source()[old].operands[axis], size)) {
        index = under_rule(table_[original].boundary, expr(index), uniform(size));
      }
    }
    return append(std::move(moved));
  }

  const Survey& survey_;
  const Table& table_;
  const std::vector<Redirection>& plans_;
};

/// The reads that slide along a long sum for each of many elements, as under a filter's weights.
std::map<int, Block> sliding_reads(const Survey& survey, const std::vector<Instance>& instances) {
  constexpr double kLeastReuse = 4;
  constexpr double kLeastLength = 256;
  std::map<int, Block> reads;
  for (const auto& [inversion, excerpt] : instances) {
    if (survey.table().typical_count(inversion.extents) < kLeastReuse ||
        survey.combinations(inversion.free & kGridAxes, {}) < kLeastLength ||
        !product_form(survey, inversion, excerpt).empty())
      continue;
    walk(survey.cell(), [&, free = inversion.free & kGridAxes, known = inversion.known_at_once,
                         &code = excerpt](Value value, const Inst& inst) {
      const auto slides = [&](Value index) {
        return (survey.axes(index) & free) != 0 && (survey.axes(index) & known) != 0;
      };
      if (inst.op != Op::Read || !code.holds(value) ||
          std::ranges::none_of(inst.operands, slides) ||
          survey.table()[inst.parameter()].boundary == Boundary::Flat)
        return;
      Block& own = reads[inst.parameter()];
      if (std::ranges::count(own, value) == 0) own.push_back(value);
    });
  }
  return reads;
}

Launch fill_margins(const Table& table, const Margins& margins, bool takes_clamps) {
  Draft draft(table, "margins", table.extents_of(margins.padded));
  std::vector<Value> indices = draft.own();
  for (int axis = 0; axis < std::ssize(indices); ++axis) {
    if (margins.before[axis] == kNone) continue;
    indices[axis] = under_rule(takes_clamps ? Boundary::Clamp : Boundary::Zero,
                               draft.expr(indices[axis]) - draft.uniform(margins.before[axis]),
                               draft.extent(margins.original, axis));
  }
  const Exprs element = draft.read_element(margins.original, indices);
  return table.close(draft.finish({table[margins.padded].element}, element), {margins.padded});
}

}  // namespace

std::optional<Piece> pad_sliding_reads(Table& table, const Survey& survey,
                                       const std::vector<Instance>& instances,
                                       std::vector<Launch>& launches) {
  std::vector<Redirection> plans;
  for (const auto& [array, reads] : sliding_reads(survey, instances)) {
    // A clamp has no element to reach in an empty array.
    const auto may_be_empty = [&](int extent) { return table.range(extent).low < 1; };
    if (std::ranges::any_of(table.extents_of(array), may_be_empty)) continue;
    for (const bool takes_clamps : {true, false}) {
      std::optional<Redirection> plan = plan_redirection(table, survey, array, reads, takes_clamps);
      if (!plan) continue;
      launches.push_back(fill_margins(table, plan->margins, takes_clamps));
      plans.push_back(std::move(*plan));
      break;
    }
  }
  if (plans.empty()) return std::nullopt;
  Piece padded{Redirector(survey, plans).run(), survey.piece().grid};
  table.simplify(padded);
  return padded;
}

std::vector<Margins> redirect_to_margins(Table& table, Piece& reversed) {
  const Survey survey(table, reversed);
  std::map<int, Block> writes;
  walk(survey.cell(), [&](Value value, const Inst& inst) {
    if (survey.is_known() && inst.op == Op::Write &&
        survey.cell().parameters[inst.parameter()].is_accumulator() &&
        Excerpt(survey, {value}, Excerpt::Guards::Kept).stands_alone)
      writes[inst.parameter()].push_back(value);
  });
  std::vector<Redirection> plans;
  std::vector<Margins> all;
  for (const auto& [accumulator, own] : writes) {
    if (std::optional<Redirection> plan = plan_redirection(table, survey, accumulator, own, true))
      all.push_back(plans.emplace_back(std::move(*plan)).margins);
  }
  if (plans.empty()) return all;
  reversed.cell = Redirector(survey, plans).run();
  table.simplify(reversed);
  return all;
}

Exprs fold_margins(Draft& to, const Margins& margins, const std::vector<Value>& element) {
  std::vector<Value> indices = element;
  Exprs firsts;
  Exprs ends;
  Expr is_edge = to.expr(to.boolean(false));
  for (int axis = 0; axis < std::ssize(element); ++axis) {
    if (margins.before[axis] == kNone) continue;
    const Expr at = to.expr(element[axis]);
    const Expr is_last = at + 1 >= to.extent(margins.original, axis);
    const Expr own = to.expr(indices[axis] = at + to.uniform(margins.before[axis]));
    firsts.push_back(select(at > 0, own, 0));
    ends.push_back(select(is_last, to.expr(to.extent(margins.padded, axis)), Value(own + 1)));
    is_edge = is_edge | (at < 1) | is_last;
  }
  std::vector<int> sums;
  for (const Expr each : to.read_element(margins.padded, indices))
    to.set(sums.emplace_back(to.variable(each.type())), select(is_edge, each.like(0), Value(each)));

  to.if_then(is_edge, [&] {
    for (int axis = 0, i = 0; axis < std::ssize(element); ++axis) {
      if (margins.before[axis] == kNone) continue;
      indices[axis] = firsts[i] + to.open(Op::For, {ends[i] - firsts[i]});
      ++i;
    }
    for (int i = 0; const Expr each : to.read_element(margins.padded, indices)) {
      to.set(sums[i], each + to.get(sums[i]));
      ++i;
    }
    for (std::size_t i = 0; i < firsts.size(); ++i) to.close();
  });
  Exprs numbers;
  for (const int each : sums) numbers.push_back(to.expr(to.get(each)));
  return numbers;
}

}  // namespace cellwise::passes::gradient
