#include "passes/model/profile.hpp"

#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/analysis/divisible_loops.hpp"
#include "passes/analysis/interior.hpp"
#include "passes/analysis/liveness.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/shared_loads.hpp"
#include "passes/analysis/uneven_loops.hpp"
#include "passes/analysis/variance.hpp"
#include "passes/model/shifts.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using Work = Profile::Work;
using AxisFlags = std::array<bool, 3>;

AxisFlags axes_of(const Variance& variance) {
  return {variance.varies(0), variance.varies(1), variance.varies(2)};
}

AxisFlags either(AxisFlags a, const AxisFlags& b) {
  for (int axis = 0; axis < 3; ++axis) a[axis] = a[axis] || b[axis];
  return a;
}

/// The function as the models see it: a loop that even_out_loops would take has its mean count.
class MeanCounts final : public Rewriter {
 public:
  MeanCounts(const Function& source, const Assumptions& middle)
      : Rewriter(source),
        ranges_(analyze_ranges(source, middle)),
        variances_(analyze_variance(source, source.body)) {}

  /// For the loops of the result.
  std::map<Value, AxisFlags> uneven;

 private:
  Value rewrite(Value old) override {
    if (!is_evenable(source(), old, ranges_)) return copy(old);
    const Value count = source()[old].operands[0];
    const std::int64_t mean =
        (std::max<std::int64_t>(ranges_[count].low, 0) + ranges_[count].high) / 2;
    const Value loop = open(Op::For, {integer(static_cast<int>(mean))});
    uneven[loop] = axes_of(variances_.values[count]);
    map(old, loop);
    rewrite_block(source()[old].body);
    close();
    return loop;
  }

  ValueMap<Interval> ranges_;
  Variances variances_;
};

class Profiler {
 public:
  Profiler(const Function& function, const Assumptions& assumed, const Target& target,
           std::map<Value, AxisFlags> uneven)
      : function_(function),
        assumed_(assumed),
        has_vectors_(target.has_vectors()),
        divides_in_steps_(target.has_threads() && target.divides_exactly),
        uneven_(std::move(uneven)),
        typical_(analyze_ranges(function, assumed)),
        liveness_(analyze_liveness(function)),
        inner_(along(false)),
        outer_(along(true)),
        divisible_(find_divisible_loops(function, function.body, target)),
        parts_(target.has_vectors() ? std::optional(along_parts()) : std::nullopt),
        places_(function),
        uses_(function),
        chains_(function, -1) {}

  Profile run() {
    profile_.size = code_size(function_, function_.body);
    profile_.cost = running_cost(function_, function_.body, typical_);
    describe_memory();
    profile_.loops.push_back({.size = profile_.size});
    visit(function_.body, {});
    for (const ShiftClass& each : find_shift_classes(function_, inner_.values)) add_work(each);
    for (const auto& [key, work] : merged_) profile_.work.push_back(work);
    return std::move(profile_);
  }

 private:
  /// Where an instruction stands.
  struct Place {
    int loop = 0;
    /// The axes along which cells take different paths to it.
    AxisFlags apart{};
  };

  /// With the iterations of the outermost or of the innermost loops as the part axis.
  Variances along(bool outermost) const {
    constexpr std::size_t kMaxLoops = 64;
    Block loops;
    walk(function_, [&](Value value, const Inst& inst) {
      if (inst.op != Op::For || loops.size() == kMaxLoops) return;
      if (outermost ? std::ranges::count(function_.body, value) > 0
                    : !contains(function_, inst.body, Op::For)) {
        loops.push_back(value);
      }
    });
    return analyze_variance(function_, function_.body, {.iterations_of = loops});
  }

  Variances along_parts() const {
    Block loops;
    for (const auto& entry : divisible_) loops.push_back(entry.first);
    return analyze_variance(function_, function_.body, {.iterations_of = loops});
  }

  void describe_memory() {
    for (const Variable& variable : function_.variables) profile_.local_numbers += variable.length;
    for (const Output& output : function_.outputs) {
      profile_.output_bytes += static_cast<int>(output.bytes());
      profile_.output_numbers += output.numbers();
      if (output.storage == Storage::Float64) profile_.yields_doubles = true;
    }
    for (const Buffer& buffer : function_.buffers) {
      const int parameter = function_.parameter_of(buffer);
      const Parameter& array = function_.parameters[parameter];
      auto bytes = static_cast<double>(size_of(array.element));
      for (int axis = 0; axis < array.rank; ++axis) {
        bytes *= std::max(assumed_.typical[slot::of_parameter(function_, parameter) + axis], 1);
      }
      profile_.array_bytes.push_back(bytes);
    }
  }

  void visit(const Block& block, Place place) {
    for (const Value value : block) {
      const Inst& inst = function_[value];
      places_[value] = place;
      for (const Value operand : inst.operands) ++uses_[operand];
      extend_chain(value, place.loop);
      if (is_memory_access(inst.op)) {
        const auto [base, constant] = split_offset(function_, inst.operands[0]);
        constants_[{inst.buffer(), base}].insert(constant);
      }
      if (inst.op == Op::If || inst.op == Op::BreakIf ||
          (divides_in_steps_ && is_exact_quotient(inst)))
        profile_.loops[place.loop].has_branch = true;
      if (!has_body(inst.op)) continue;
      const AxisFlags paths = axes_of(inner_.paths[value]);
      if (inst.op == Op::If && (paths[0] || paths[1])) profile_.branches_diverge = true;
      const Place inside{is_loop(inst.op) ? add_loop(value, place) : place.loop,
                         either(place.apart, paths)};
      visit(inst.body, inside);
      visit(inst.otherwise, inside);
    }
  }

  /// expand_math has formulas for a reciprocal, and for a division by a constant.
  bool is_exact_quotient(const Inst& inst) const {
    const auto is_constant = [&](Value each) { return function_[each].op == Op::Constant; };
    return inst.op == Op::Div && inst.type.is_float() && function_.math != MathMode::Fast &&
           std::ranges::none_of(inst.operands, is_constant);
  }

  int add_loop(Value value, Place around) {
    const Inst& inst = function_[value];
    const auto index = static_cast<int>(profile_.loops.size());
    Profile::Loop& parent = profile_.loops[around.loop];
    parent.is_innermost = false;
    const double iterations = typical_iterations(inst, typical_);
    // Staged tiles need threads that repeat a cell, which one that writes cannot have.
    const bool is_top =
        std::ranges::count(function_.body, value) > 0 && !function_.writes_parameters();
    const Profile::Loop loop{.parent = around.loop,
                             .outermost = around.loop == 0 ? index : parent.outermost,
                             .iterations = iterations,
                             .times = parent.times * iterations,
                             .size = code_size(function_, inst.body),
                             .is_reduction = divisible_.contains(value),
                             .diverges = axes_of(inner_.paths[value]),
                             .is_uneven = uneven_[value]};
    profile_.loops.push_back(loop);
    carried_.push_back(liveness_.read_first[value]);
    // A core runs ahead with a counter, so what follows from one waits for no earlier iteration.
    if (has_vectors_ && inst.op == Op::Loop)
      std::erase_if(carried_.back(), [&](int each) { return is_counter(inst, each); });
    for (const int variable : variables_used(function_, inst.body, Op::Set)) {
      if (!holds(liveness_.read_first[value], variable)) continue;
      merge({.kind = Work::Kind::Carried,
             .loop = index,
             .varies = either(axes_of(inner_.variables[variable]), loop.is_uneven),
             .weight = 1});
    }
    if (is_top && std::ranges::count(loops_to_stage(function_, function_.body), value) > 0) {
      for (const SharedLoad& shared : find_shared_loads(function_, function_.body, value)) {
        shared_axes_[shared.load] = shared.axis;
      }
    }
    return index;
  }

  bool is_counter(const Inst& loop, int variable) const {
    bool only_steps = function_.variables[variable].length == 0;
    walk(function_, loop.body, [&](Value, const Inst& inst) {
      if (inst.op != Op::Set || inst.variable() != variable) return;
      const Inst& sum = function_[inst.operands[0]];
      only_steps = only_steps && sum.op == Op::Add && sum.type.is_integer() &&
                   function_[sum.operands[0]].op == Op::Get &&
                   function_[sum.operands[0]].variable() == variable &&
                   function_[sum.operands[1]].op == Op::Constant;
    });
    return only_steps;
  }

  /// In a loop, only what depends on the iteration before counts.
  void extend_chain(Value value, int loop) {
    const Inst& inst = function_[value];
    const bool begins = loop == 0 || (inst.op == Op::Get && holds(carried_[loop], inst.variable()));
    double longest = begins ? 0 : -1;
    for (const Value operand : inst.operands) {
      if (places_[operand].loop == loop) longest = std::max(longest, chains_[operand]);
    }
    if (longest < 0) return;
    // Integers take a quarter as long as floats, and a formula's steps overlap in part.
    const double own = inst.type.is_float() ? std::ceil(cost_of(inst) / 2.0) : cost_of(inst) / 4.0;
    chains_[value] = longest + own;
    profile_.loops[loop].chain = std::max(profile_.loops[loop].chain, chains_[value]);
  }

  void add_work(const ShiftClass& shifts) {
    const Value value = shifts.member;
    const Inst& inst = function_[value];
    const Variance& variance = inner_.values[value];
    const int loop = places_[value].loop;
    // Cells that stop at different iterations each need a total of their own.
    const AxisFlags varies = either(
        axes_of(variance), chains_[value] >= 0 ? profile_.loops[loop].is_uneven : AxisFlags{});
    Work work{.loop = loop,
              .varies = either(varies, places_[value].apart),
              .count = shifts.count,
              .spread = shifts.spread,
              .weight = static_cast<double>(cost_of(inst))};
    if (is_memory_access(inst.op)) {
      work.kind = Work::Kind::Load;
      work.access = describe_load(value);
      // Lanes make their contributions one by one, wherever those go.
      if (inst.op == Op::Atomic && has_vectors_) work.access.strides = {};
    } else if (inst.type == kInt32 && is_elementwise(inst.op) &&
               std::ranges::all_of(variance.stride, [](auto each) { return each.has_value(); })) {
      // A constant offset is part of the load that uses it.
      if (inst.op == Op::Add && constant_of(function_, inst.operands[1])) return;
      work.kind = Work::Kind::Index;
    } else if (inst.op == Op::GetAt || inst.op == Op::SetAt) {
      constexpr double kLocalAccessCost = 8;
      work.weight = kLocalAccessCost;
      work.varies = either(work.varies, axes_of(inner_.variables[inst.variable()]));
    } else if (fuses_with_product(value, varies)) {
      return;
    }
    if (work.weight > 0 && inst.op != Op::Yield) merge(work);
  }

  /// Whether a sum and one of its terms become one fused multiply-add.
  bool fuses_with_product(Value value, const AxisFlags& varies) const {
    const Inst& inst = function_[value];
    if ((inst.op != Op::Add && inst.op != Op::Sub) || !inst.type.is_float() ||
        function_.math == MathMode::Strict) {
      return false;
    }
    return std::ranges::any_of(inst.operands, [&](Value term) {
      return function_[term].op == Op::Mul && uses_[term] == 1 &&
             places_[term].loop == places_[value].loop && axes_of(inner_.values[term]) == varies;
    });
  }

  Profile::Access describe_load(Value value) {
    constexpr int kFieldReach = 16;
    const Inst& load = function_[value];
    const Value address = load.operands[0];
    const auto [x, y, z, iteration] = inner_.values[address].stride;
    const auto [base, constant] = split_offset(function_, address);
    const std::set<std::int64_t>& constants = constants_[{load.buffer(), base}];
    const auto shared = shared_axes_.find(value);
    return {
        .buffer = load.buffer(),
        .bytes = static_cast<int>(size_of(function_.buffers[load.buffer()].storage)),
        .strides = {x, y, z},
        .along_loop = iteration,
        .along_outermost = outer_.values[address].stride[kPartAxis],
        .along_parts = parts_ ? parts_->values[address].stride[kPartAxis] : 0,
        .fields = static_cast<int>(
            std::distance(constants.upper_bound(std::int64_t{constant} - kFieldReach),
                          constants.lower_bound(std::int64_t{constant} + kFieldReach))),
        .shared_axis = shared != shared_axes_.end() ? std::optional(shared->second) : std::nullopt};
  }

  void merge(const Work& work) {
    const auto [entry, is_new] = merged_.try_emplace(
        {work.kind, work.loop, work.varies, work.count, work.spread, work.access}, work);
    if (!is_new) entry->second.weight += work.weight;
  }

  const Function& function_;
  const Assumptions& assumed_;
  bool has_vectors_;
  /// An exact division is a subroutine, with a branch for its rare cases.
  bool divides_in_steps_;
  std::map<Value, AxisFlags> uneven_;
  ValueMap<Interval> typical_;
  Liveness liveness_;
  Variances inner_;
  Variances outer_;
  std::map<Value, DivisibleLoop> divisible_;
  std::optional<Variances> parts_;
  ValueMap<Place> places_;
  ValueMap<int> uses_;
  /// Negative for a value that is on no chain.
  ValueMap<double> chains_;
  /// By loop.
  std::vector<VariableSet> carried_{{}};
  std::map<Value, int> shared_axes_;
  std::map<std::pair<int, Value>, std::set<std::int64_t>> constants_;
  std::map<std::tuple<Work::Kind, int, AxisFlags, int, Extent3, Profile::Access>, Work> merged_;
  Profile profile_;
};

std::optional<Profile::Matrices> describe_matrices(const Function& cell,
                                                   const Assumptions& assumed) {
  std::optional<Products> products = find_products(cell, assumed);
  if (!products) return std::nullopt;
  const ValueMap<Interval> typical = typical_ranges(cell, assumed);
  Profile::Matrices matrices{.products = std::move(*products)};
  Block rest = cell.body;
  for (const ProductLoop& each : matrices.products.loops) {
    std::erase(rest, each.loop);
    Block body = cell[each.loop].body;
    if (each.inner) std::erase(body, each.inner->loop);
    matrices.iterations.push_back(typical_iterations(cell[each.loop], typical));
    matrices.costs.push_back(running_cost(cell, body, typical));
  }
  matrices.other_cost = running_cost(cell, rest, typical);
  return matrices;
}

}  // namespace

int Profile::shared_loads(int axis) const {
  std::vector<int> by_loop(loops.size());
  for (const Work& each : work) {
    if (each.access.shared_axis == axis)
      by_loop[each.loop] += static_cast<int>(each.weight) * each.count;
  }
  return std::ranges::max(by_loop);
}

int Profile::passes_over_an_array() const {
  std::vector<std::set<int>> readers(array_bytes.size());
  std::size_t most = 1;
  for (const Work& each : work) {
    if (each.kind != Work::Kind::Load || each.loop == 0) continue;
    readers[each.access.buffer].insert(loops[each.loop].outermost);
    most = std::max(most, readers[each.access.buffer].size());
  }
  return static_cast<int>(most);
}

bool Profile::shares_along(int axis) const {
  return extent[axis] > 1 && std::ranges::any_of(work, [&](const Work& each) {
           const bool is_transposed = axis > 0 && each.access.strides[axis] == 1;
           return each.kind != Work::Kind::Index &&
                  (!each.varies[axis] || each.spread[axis] > 1 || is_transposed);
         });
}

Profile analyze_profile(const Function& function, const Assumptions& assumed,
                        const Target& target) {
  // With only the middle to compute, the simplifier takes out the clamps and the edge tests.
  Assumptions middle = Assumptions::exactly(function, assumed.typical);
  middle.data_is_natural = true;
  for (int axis = 0; axis < 3; ++axis) {
    const Interval coordinates = middle_coordinates(assumed, axis);
    middle.ranges[slot::kBegin + axis] = Interval::point(coordinates.low);
    middle.ranges[slot::kEnd + axis] = Interval::point(coordinates.high + 1);
  }
  const Function interior = simplify(function, middle);
  MeanCounts means(interior, middle);
  const Function even = means.run();
  Profile profile = Profiler(even, middle, target, std::move(means.uneven)).run();
  for (int axis = 0; axis < 3; ++axis) profile.extent[axis] = assumed.typical_extent(axis);
  if (target.has_matrix_units()) profile.matrices = describe_matrices(function, assumed);
  return profile;
}

}  // namespace cellwise::passes
