#include "passes/gradient/storing.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "ir/limits.hpp"
#include "passes/analysis/ranges.hpp"

namespace cellwise::passes::gradient {
namespace {

using namespace ir;

/// The axes of the array, outermost first. Lanes usually lie along x, so that stays innermost.
std::vector<AxisSet> stored_axes(const Excerpt& excerpt) {
  std::vector<AxisSet> axes = each_of(excerpt.axes & kGridAxes & ~AxisSet{1});
  std::ranges::reverse(axes);
  std::ranges::copy(each_of(excerpt.axes & ~kGridAxes), std::back_inserter(axes));
  if ((excerpt.axes & 1) != 0) axes.push_back(1);
  return axes;
}

Extents grid_for(Table& table, const Survey& survey, const Excerpt& excerpt) {
  const auto shared = std::make_shared<const Piece>(survey.piece());
  Extents grid;
  for (const AxisSet axis : stored_axes(excerpt)) {
    const Value loop = loop_of(axis, excerpt.loops());
    const auto most = [shared, loop, x = table.first_coordinate()](const Ranges& ranges) {
      return analyze_ranges(shared->cell, Table::over(ranges, shared->grid, x))[loop].high + 1;
    };
    grid.push_back(loop ? table.add_size(most) : shared->extent_along(std::countr_zero(axis)));
  }
  if (grid.empty()) grid.push_back(table.add_constant(1));
  return grid;
}

Piece producer_of(const Survey& survey, const Excerpt& excerpt, const Extents& grid,
                  const Parcel& parcel) {
  Draft draft(survey.table(), "stage", grid);
  Excerpt::Placement placement;
  for (const Value loop : excerpt.loops())
    placement.variables[survey.axes(loop)] = draft.integer(0);
  const std::vector<Value> own = draft.own();
  for (int i = 0; const AxisSet axis : stored_axes(excerpt)) placement.variables[axis] = own[i++];

  std::map<Value, int> results;
  for (const Value root : excerpt.roots()) results[root] = draft.variable(survey[root].type);
  excerpt.append_to(draft, placement, [&](Value root, const ValueMap<Value>& copies, Value) {
    draft.set(results[root], copies[root]);
  });
  Exprs numbers;
  for (const Value root : excerpt.roots()) numbers.push_back(draft.expr(draft.get(results[root])));
  return parcel.finish(draft, numbers);
}

class StoredValueReader final : public Rewriter {
 public:
  StoredValueReader(const Survey& survey, const std::vector<Excerpt>& excerpts,
                    const std::vector<Parcel>& parcels)
      : Rewriter(survey.cell()), table_(survey.table()), excerpts_(excerpts), parcels_(parcels) {
    table_.update(function());
  }

 private:
  Value rewrite(Value old) override {
    for (int i = 0; const Excerpt& excerpt : excerpts_) {
      const Parcel& parcel = parcels_[i++];
      const auto found = std::ranges::find(excerpt.roots(), old);
      if (found != excerpt.roots().end())
        return parcel.read(*this, static_cast<int>(found - excerpt.roots().begin()),
                           cell_of(excerpt));
    }
    return copy(old);
  }

  std::vector<Value> cell_of(const Excerpt& excerpt) {
    std::vector<Value> indices;
    for (const AxisSet axis : stored_axes(excerpt)) {
      const Value loop = loop_of(axis, excerpt.loops());
      indices.push_back(loop ? mapped(loop)
                             : uniform(table_.first_coordinate() + std::countr_zero(axis)));
    }
    if (indices.empty()) indices.push_back(integer(0));
    return indices;
  }

  const Table& table_;
  const std::vector<Excerpt>& excerpts_;
  const std::vector<Parcel>& parcels_;
};

}  // namespace

std::optional<Excerpt> excerpt_to_store(const Survey& survey, const Block& values) {
  Excerpt excerpt(survey, values, Excerpt::Guards::Kept);
  const auto is_beside_first = [&](Value each) {
    return survey.place(each) == survey.place(values[0]);
  };
  if (survey.parent(values[0]) && std::ranges::all_of(values, is_beside_first)) {
    Excerpt regardless(survey, values, Excerpt::Guards::Ignored);
    if (regardless.axes != excerpt.axes && !regardless.may_run_long)
      excerpt = std::move(regardless);
  }
  const auto has_unknown_extent = [&](AxisSet axis) {
    const Value loop = loop_of(axis, excerpt.loops());
    return loop &&
           (survey[loop].op != Op::For || survey.dependence(survey[loop].operands[0]).on_data ||
            survey.typical()[loop].high > Interval{}.high / 2);
  };
  if (!excerpt.stands_alone || std::popcount(excerpt.axes) > kMaxAxes ||
      std::ranges::any_of(each_of(excerpt.axes), has_unknown_extent))
    return std::nullopt;
  const double most =
      std::max(survey.table().most_stored(), 4 * survey.combinations(kGridAxes, {}));
  const double numbers =
      survey.combinations(excerpt.axes, excerpt.loops()) * static_cast<double>(values.size());
  return numbers <= most ? std::optional(std::move(excerpt)) : std::nullopt;
}

Piece store_values(Table& table, const Survey& survey, const std::vector<Excerpt>& excerpts,
                   Packing packing, std::vector<Producer>& producers) {
  std::vector<Parcel> parcels;
  for (const Excerpt& excerpt : excerpts) {
    std::vector<Type> types;
    for (const Value root : excerpt.roots()) types.push_back(survey[root].type);
    const Extents grid = grid_for(table, survey, excerpt);
    const Parcel& parcel = parcels.emplace_back(table, grid, types, packing);
    producers.push_back({producer_of(survey, excerpt, grid, parcel), parcel.arrays()});
    table.simplify(producers.back().piece);
  }
  Piece rest{StoredValueReader(survey, excerpts, parcels).run(), survey.piece().grid};
  table.simplify(rest);
  return rest;
}

Parcel::Parcel(Table& table, const Extents& grid, const std::vector<Type>& types, Packing packing) {
  const bool packs =
      packing == Packing::Together && std::ssize(grid) < kMaxAxes && !table.is_drawn();
  for (const Type type : types) {
    const Storage storage = type == kBool ? Storage::Int32 : storage_of(type);
    auto output = std::ranges::find_if(outputs_, [&](const Output& each) {
      return packs && each.storage == storage && each.count < kMaxElementsOfCell;
    });
    if (output == outputs_.end()) output = outputs_.insert(output, Element{storage});
    places_.push_back(
        {static_cast<int>(output - outputs_.begin()), output->count++, type == kBool});
  }
  for (Output& output : outputs_) {
    output.is_planar = output.count > 1;
    if (!output.is_planar) output.count = 0;
    arrays_.push_back(table.add_output("stored", output, grid));
  }
}

Piece Parcel::finish(Draft& draft, const Exprs& numbers) const {
  Exprs ordered;
  for (int output = 0; output < std::ssize(outputs_); ++output) {
    for (int i = 0; const Place& place : places_) {
      const Expr number = numbers[i++];
      if (place.output == output)
        ordered.push_back(place.is_boolean ? select(number, draft.whole(1), 0) : number);
    }
  }
  return draft.finish(outputs_, ordered);
}

Expr Parcel::read(Builder& to, int number, std::vector<Value> cell) const {
  const auto [output, element, is_boolean] = places_[number];
  const Expr stored(to, to.read(arrays_[output], with_axis_of(outputs_[output], std::move(cell),
                                                              to.integer(element))));
  return is_boolean ? stored > 0 : stored;
}

}  // namespace cellwise::passes::gradient
