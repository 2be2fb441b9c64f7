#include "passes/gradient/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "ir/verifier.hpp"
#include "passes/pass.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::passes::gradient {
namespace {

using namespace ir;

class CellCloser final : public Rewriter {
 public:
  CellCloser(const Function& cell, const Table& table, Launch& launch)
      : Rewriter(cell), table_(table), launch_(launch) {
    function().parameters.clear();
    std::set<int> used;
    walk(cell, [&](Value, const Inst& inst) {
      if (is_array_access(inst.op)) used.insert(inst.parameter());
      if (inst.op == Op::Uniform && !slot::is_whole(cell, inst.slot()) && inst.slot() > slot::kZero)
        used.insert(owner_of(inst.slot()));
    });
    for (const int parameter : used) {
      renumbered_[parameter] = declare(cell.parameters[parameter], {.parameter = parameter});
      if (cell.parameters[parameter].is_written())
        launch.results.push_back(parameter < table.opening().own ? kNone : parameter);
    }
  }

 private:
  int owner_of(int word) const {
    int parameter = 0;
    while (slot::of_parameter(source(), parameter + 1) <= word) ++parameter;
    return parameter;
  }

  int declare(Parameter parameter, Launch::Source from) {
    function().parameters.push_back(std::move(parameter));
    launch_.arguments.push_back(from);
    return static_cast<int>(launch_.arguments.size()) - 1;
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Uniform && inst.slot() >= slot::kFirstParameter) return word(inst);
    const Value copied = copy(old);
    if (is_array_access(inst.op))
      function()[copied].edit<attr::Element>().parameter = renumbered_.at(inst.parameter());
    return copied;
  }

  Value word(const Inst& inst) {
    const int axis = inst.slot() - table_.first_coordinate();
    if (axis >= 0 && axis < kMaxAxes) return coordinate(axis);
    const int owner = owner_of(inst.slot());
    const int offset = inst.slot() - slot::of_parameter(source(), owner);
    // An array of the plan's own may be passed with no elements, in place of zeros.
    if (const auto known = renumbered_.find(owner);
        known != renumbered_.end() && owner < table_.opening().own)
      return uniform(slot::of_parameter(function(), known->second) + offset, inst.type);
    const auto [entry, is_new] = integers_.try_emplace(inst.slot());
    if (is_new) {
      entry->second =
          declare({fmt::format("integer{}", inst.slot()), {Storage::Int32}}, {.slot = inst.slot()});
    }
    return scalar(entry->second);
  }

  const Table& table_;
  Launch& launch_;
  std::map<int, int> renumbered_;
  /// The parameter for each slot that is passed by itself.
  std::map<int, int> integers_;
};

}  // namespace

Table::Table(const Request& request)
    : opening_(request.opening),
      is_drawn_(request.is_drawn),
      most_stored_(request.most_stored),
      ranges_(request.ranges),
      typical_(Assumptions::exactly(request.cell, request.typical).ranges) {
  declared_.name = request.cell.name;
  declared_.math = request.cell.math;
  declared_.natives = request.cell.natives;
  declared_.parameters = request.cell.parameters;
  for (Parameter& each : declared_.parameters) each.role = Parameter::Role::Input;
  declared_.fault_sites = {{"a loop runs more than 2147483646 times, too long for its derivative"}};

  // Extents that are equal usually stay so, and a stencil gathers only if that is known.
  Extents extents = grid();
  for (int i = 0; i < std::ssize(declared_.parameters); ++i)
    std::ranges::copy(extents_of(i), std::back_inserter(extents));
  std::erase_if(extents, [&](int each) { return ranges_[each].is_point(); });
  for (const int each : extents) {
    const int first =
        *std::ranges::find(extents, typical_[each], [&](int at) { return typical_[at]; });
    if (first != each) equal_slots_.emplace_back(each, originals_[each] = first);
  }
}

Extents Table::grid() const {
  Extents grid;
  for (int axis = opening_.rank - 1; axis >= 0; --axis)
    grid.push_back(slot::of_parameter(declared_, opening_.extent(axis)));
  return grid;
}

Extents Table::extents_of(int array) const {
  Extents extents(declared_.parameters[array].rank);
  for (int next = slot::of_parameter(declared_, array); int& each : extents) each = next++;
  return extents;
}

int Table::first_coordinate() const {
  return slot::of_parameter(declared_, opening_.coordinate(0));
}

int Table::add_array(const std::string& name, Element element, const Extents& extents,
                     Boundary boundary) {
  const auto array = static_cast<int>(declared_.parameters.size());
  declared_.parameters.push_back(
      {fmt::format("{}{}", name, array), element, static_cast<int>(extents.size()), boundary});
  for (const int from : extents) {
    const auto own = static_cast<int>(ranges_.size());
    ranges_.push_back(ranges_[from]);
    typical_.push_back(typical_[from]);
    originals_[own] = originals_.contains(from) ? originals_[from] : from;
    if (!ranges_[own].is_point())
      sizes_.push_back({own, [from](const Ranges& ranges) { return ranges[from].high; }});
  }
  return array;
}

int Table::add_derivative_of(int array, const std::string& prefix) {
  const Parameter like = (*this)[array];
  return add_array(prefix, {promoted(like.element.storage), like.element.components},
                   extents_of(array), like.boundary);
}

int Table::add_output(const std::string& name, const Output& output, const Extents& grid) {
  const int elements = output.count > 0 ? add_constant(output.count) : kNone;
  return add_array(name, {promoted(output.storage), output.components},
                   with_axis_of(output, grid, elements));
}

int Table::add_integer(Interval range, std::int64_t typical) {
  declared_.parameters.push_back({fmt::format("size{}", ranges_.size()), {Storage::Int32}});
  ranges_.push_back(range);
  typical_.push_back(Interval::point(typical));
  return static_cast<int>(ranges_.size()) - 1;
}

int Table::add_size(std::function<std::int64_t(const Ranges&)> bound, std::int64_t least) {
  const auto limited = [&](const Ranges& ranges) {
    return std::clamp(bound(ranges), least, Interval{}.high);
  };
  const std::int64_t most = limited(ranges_);
  const std::int64_t typical = limited(typical_);
  // No call needs more than the typical one, so that serves them all.
  if (most == typical && most < Interval{}.high) return add_constant(most);
  const int own = add_integer({least, most}, typical);
  sizes_.push_back({own, [least, bound = std::move(bound)](const Ranges& ranges) {
                      return std::max(bound(ranges), least);
                    }});
  return own;
}

int Table::add_constant(std::int64_t value) { return add_integer(Interval::point(value), value); }

int Table::add_product(const Extents& extents) {
  // This must be exact, so it cannot take the typical value as add_size does.
  const auto product = [extents](const Ranges& ranges) {
    std::int64_t count = 1;
    for (const int each : extents) count = std::min(count * ranges[each].high, Interval{}.high + 1);
    return count;
  };
  const bool is_fixed = std::ranges::all_of(extents, [&](int at) { return range(at).is_point(); });
  const std::int64_t most = std::min(product(ranges_), Interval{}.high);
  const int own = add_integer({is_fixed ? most : 1, most}, std::min(product(typical_), most));
  if (!is_fixed || product(ranges_) > most) sizes_.push_back({own, product});
  return own;
}

int Table::add_measured_size() { return add_integer({.low = 1}, 1); }

void Table::update(Declarations& function) const {
  function.parameters.insert(function.parameters.end(),
                             declared_.parameters.begin() + std::ssize(function.parameters),
                             declared_.parameters.end());
}

double Table::typical_count(const Extents& extents) const {
  double count = 1;
  for (const int each : extents) count *= static_cast<double>(typical_[each].high);
  return count;
}

std::int64_t Table::identity(int slot) const {
  if (ranges_[slot].is_point()) return ranges_[slot].low;
  return -(originals_.contains(slot) ? originals_.at(slot) : slot);
}

Assumptions Table::over(Ranges ranges, const Extents& grid, int first_coordinate) {
  for (int axis = 0; axis < kMaxAxes; ++axis) {
    const bool exists = axis < std::ssize(grid);
    ranges[first_coordinate + axis] = {0, exists ? ranges[grid.rbegin()[axis]].high - 1 : 0};
  }
  return {ranges, Uniforms(ranges.size(), 1)};
}

void Table::simplify(Piece& piece) const {
  update(piece.cell);
  verify(piece.cell, "a derivative");
  piece.cell = passes::simplify(piece.cell, assumed(piece.grid));
}

Launch Table::close(Piece piece, std::vector<int> yielded) const {
  simplify(piece);
  Launch launch{.grid = std::move(piece.grid), .results = std::move(yielded)};
  launch.cell = CellCloser(piece.cell, *this, launch).run();
  return launch;
}

void Table::finish(Plan& plan) && {
  plan.table = std::move(declared_);
  plan.sizes = std::move(sizes_);
  plan.equal_slots = std::move(equal_slots_);
  for (const Interval each : typical_)
    plan.uniforms.push_back(static_cast<std::int32_t>(each.high));
}

Draft::Draft(const Table& table, const std::string& purpose, Extents grid)
    : CellBuilder(""), table_(table), grid_(std::move(grid)) {
  static_cast<Declarations&>(function()) = table.declarations();
  function().name += ", " + purpose;
}

std::vector<Value> Draft::own_coordinates(Builder& to, const Table& table, std::ptrdiff_t rank) {
  std::vector<Value> coordinates;
  for (auto axis = static_cast<int>(rank) - 1; axis >= 0; --axis)
    coordinates.push_back(to.uniform(table.first_coordinate() + axis));
  return coordinates;
}

Piece Draft::finish(std::vector<Output> outputs, const Exprs& numbers) {
  return {CellBuilder::finish(std::move(outputs), numbers), grid_};
}

Piece normalized_kernel(const Request& request, const Table& table, bool& can_fault) {
  PassRunner runner({request.cell, table.assumed(table.grid())});
  runner.run("remove_exits");
  Function& cell = runner.unit.function;
  can_fault = contains(cell, cell.body, Op::Fault);
  cell = rewrite_each(cell, [](Rewriter&, const Inst& inst) {
    return inst.op == Op::Fault ? std::optional(Value{}) : std::nullopt;
  });
  cell.fault_sites = table.declarations().fault_sites;

  // Short loops stay loops, since a gather is simpler for one read in a loop than for many.
  constexpr int kMaxLevels = 6;
  std::size_t size = 0;
  for (int level = 0; level < kMaxLevels && size != cell.insts.size(); ++level) {
    size = cell.insts.size();
    for (const auto* pass :
         {"flatten_branches", "count_loops", "unroll_array_loops", "split_local_arrays"})
      runner.run(pass);
  }
  return {std::move(cell), table.grid()};
}

}  // namespace cellwise::passes::gradient
