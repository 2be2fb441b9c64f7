// A block is reversed by running it, and then going through it backwards. A construct within it is
// reversed in the same way, from the variables as they were before it. So nothing is kept but for
// those, and for the checkpoints of loops whose iterations depend on each other.

#include "passes/gradient/reverse.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "passes/analysis/ranges.hpp"
#include "passes/gradient/checkpoints.hpp"
#include "passes/gradient/cotangents.hpp"
#include "passes/gradient/shifted_sums.hpp"
#include "passes/gradient/slice_log.hpp"
#include "passes/gradient/ties.hpp"
#include "passes/normalize/lower_reads.hpp"

namespace cellwise::passes::gradient {
namespace {

using namespace ir;
using Statements = std::span<const Value>;

/// What some statements do with variables, and which active values they take from outside.
struct Effects {
  std::set<int> read;
  std::set<int> assigned;
  std::set<Value> captured;
  bool uses_slices = false;
};

/// What the way back needs to know of a construct.
struct Bookmark {
  /// Before it: the value of each variable, and a copy of each local array that changes.
  std::map<int, Value> values;
  std::map<int, int> arrays;
  /// For a loop, how many iterations began, and what its accumulators came to.
  Value iterations;
  std::map<int, Accumulation> accumulations;
  std::map<int, Value> totals;
  /// For each sum that has a shift, the Sub and what the sum came to.
  std::map<int, std::pair<Value, Value>> shifts;
};

class Reverser final : public Rewriter {
 public:
  Reverser(const Table& table, const Piece& piece, const Activity& activity, const Reversal& arrays)
      : Rewriter(piece.cell),
        table_(table),
        grid_(piece.grid),
        activity_(activity),
        arrays_(arrays),
        liveness_(analyze_liveness(piece.cell)),
        ranges_(analyze_ranges(piece.cell, table.assumed(piece.grid))) {
    table.update(function());
    function().name += ", gradient";
    function().outputs.clear();
    for (int i = 0; const auto [type, length] : source().variables)
      homes_.push_back(activity.of_variables[i++] ? variable(type, length) : kNone);
    for (const auto& [slice, log] : arrays.logs) positions_[slice] = variable(kInt32);
    for (const auto& [parameter, beside] : arrays.of_parameters) {
      using enum Parameter::Role;
      if (!activity.of_parameters[parameter]) continue;
      const Parameter::Role role = source().parameters[parameter].role;
      function().parameters[beside].role = role == Input ? Sum : role == Slice ? Slice : Input;
    }
  }

  Function reverse_cell() {
    Cotangents cotangents(*this, homes_, arrays_.accepted);
    for (int i = 0; i < std::ssize(homes_); ++i) {
      if (is_active_scalar(i)) cotangents.override_home(i, {});
    }
    reverse_block(source().body, cotangents);
    yield({});
    return finish();
  }

 private:
  // ---- Running forwards

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Write || inst.op == Op::Yield) return {};
    if (inst.op == Op::ReadBack) {
      const int slice = inst.parameter();
      return read(arrays_.logs.at(slice), next_entry(*this, table_, positions_.at(slice)));
    }
    if (const auto found = contested_.find(old); found != contested_.end() && is_counting_) {
      const auto [term, best] = found->second;
      const Expr count = operand(inst, 1 - term);
      return count + select(equal(operand(inst, term), best), count.like(1), 0);
    }
    return copy(old);
  }

  bool is_array(int variable) const { return function().variables[variable].length > 0; }
  bool is_active_scalar(int variable) const {
    return variable < std::ssize(homes_) && homes_[variable] != kNone && !is_array(variable);
  }

  Effects effects_of(Statements statements) const {
    Effects effects;
    std::set<Value> inside;
    walk(source(), {statements.begin(), statements.end()}, [&](Value value, const Inst& inst) {
      inside.insert(value);
      if (is_variable_access(inst.op))
        (inst.type == kVoid ? effects.assigned : effects.read).insert(inst.variable());
      if (inst.op == Op::ReadBack) {
        effects.read.insert(positions_.at(inst.parameter()));
        effects.assigned.insert(positions_.at(inst.parameter()));
      }
      effects.uses_slices = effects.uses_slices ||
                            (is_array_access(inst.op) &&
                             source().parameters[inst.parameter()].role == Parameter::Role::Slice);
      if (!activity_.of_values[value] || has_body(inst.op)) return;
      for (const Value each : differentiated_inputs(inst)) {
        if (activity_.of_values[each] && !inside.contains(each)) effects.captured.insert(each);
      }
    });
    return effects;
  }

  std::vector<Value> differentiated_inputs(const Inst& inst) const {
    if (is_elementwise(inst.op)) return differentiable_operands(source(), inst);
    return inst.type == kVoid ? std::vector{inst.operands.back()} : std::vector<Value>();
  }

  /// `rest` is the construct and what follows it in its block.
  Bookmark run_construct(Statements before, Statements rest) {
    const Value old = rest.front();
    const Inst& inst = source()[old];
    Bookmark mark;
    std::optional<Effects> from_here;
    for (const int each : effects_of(rest.first(1)).read) {
      if (!is_array(each)) {
        mark.values[each] = get(each);
        continue;
      }
      if (!from_here) from_here = effects_of(rest);
      if (!from_here->assigned.contains(each)) continue;
      const auto [type, length] = function().variables[each];
      copy_elements(*this, each, integer(0), mark.arrays[each] = variable(type, length), integer(0),
                    length);
    }

    if (inst.op == Op::Loop || (inst.op == Op::For && breaks(source(), inst))) {
      mark.iterations = run_counting_iterations(old);
    } else {
      copy(old);
      if (inst.op == Op::For) mark.iterations = operand(inst, 0);
    }
    take_known_outputs(rest.subspan(1));
    if (is_loop(inst.op)) find_accumulations(old, mark);
    for (const auto& [each, sum] : mark.accumulations) {
      if (const std::optional<Value> shift = find_shift(source(), before, old, each, sum))
        mark.shifts[each] = {*shift, get(each)};
    }
    return mark;
  }

  Value run_counting_iterations(Value loop) {
    const int count = variable(kInt32);
    set(count, integer(0));
    map(loop, open(source()[loop].op, translate(source()[loop]).operands));
    const Expr begun = expr(get(count)) + 1;
    set(count, begun);
    if (source()[loop].op == Op::Loop)
      fault_in_no_cell(equal(begun, std::numeric_limits<std::int32_t>::max()), 0);
    rewrite_block(source()[loop].body);
    close();
    return get(count);
  }

  /// A result of the construct that is an output need not be computed again.
  void take_known_outputs(Statements after) {
    const std::vector<Value>& yielded = source()[source().body.back()].operands;
    const std::vector<YieldedNumber> numbers = yielded_numbers(source().outputs);
    for (const Value value : after) {
      const Inst& inst = source()[value];
      if (has_body(inst.op) || inst.op == Op::Set) return;
      const auto found = std::ranges::find(yielded, value);
      if (inst.op != Op::Get || found == yielded.end()) continue;
      const auto known = arrays_.outputs.find(numbers[found - yielded.begin()].output);
      if (known != arrays_.outputs.end()) set(inst.variable(), read(known->second, own()));
    }
  }

  /// Sums need no state on the way back. Nor do minima and maxima whose terms can be recognised.
  void find_accumulations(Value loop, Bookmark& mark) {
    const Block& body = source()[loop].body;
    for (const int each : variables_used(source(), body, Op::Set)) {
      std::optional<Accumulation> found = find_accumulation(source(), body, each);
      if (!found) continue;
      if (found->join != Op::Add && homes_[each] != kNone) {
        if (!shares_ties(source(), *found)) continue;
        mark.totals[each] = get(each);
      }
      mark.accumulations[each] = std::move(*found);
    }
  }

  void return_to(const Bookmark& mark) {
    for (const auto& [each, value] : mark.values) set(each, value);
    for (const auto& [each, spare] : mark.arrays)
      copy_elements(*this, spare, integer(0), each, integer(0), function().variables[each].length);
  }

  std::vector<Value> own() { return Draft::own_coordinates(*this, table_, std::ssize(grid_)); }

  // ---- Going backwards

  void reverse_block(Statements block, Cotangents& cotangents) {
    std::map<Value, Bookmark> marks;
    std::size_t end = 0;
    for (; end < block.size() && source()[block[end]].op != Op::BreakIf; ++end) {
      const Value old = block[end];
      if (has_body(source()[old].op) && activity_.of_values[old]) {
        marks[old] = run_construct(block.first(end), block.subspan(end));
      } else {
        map(old, rewrite(old));
      }
    }
    if (end < block.size())
      reverse_branch(operand(source()[block[end]], 0), {}, block.subspan(end + 1), cotangents);

    for (const Value old : std::views::reverse(block.first(end))) {
      const Inst& inst = source()[old];
      if (inst.op == Op::Yield) seed(inst, cotangents);
      if (!activity_.of_values[old]) continue;
      if (has_body(inst.op)) return_to(marks.at(old));
      if (inst.op == Op::If) {
        reverse_branch(operand(inst, 0), inst.body, inst.otherwise, cotangents);
      } else if (is_loop(inst.op)) {
        reverse_loop(old, marks.at(old), cotangents);
      } else if (inst.type == kVoid) {
        reverse_assignment(inst, cotangents);
      } else if (const Cotangent own = cotangents.take(old)) {
        is_elementwise(inst.op) ? chain(old, own, block, cotangents)
                                : reverse_use(inst, own, cotangents);
      }
    }
  }

  void give(Value old, const Cotangent& cotangent, Cotangents& cotangents) const {
    if (activity_.of_values[old]) cotangents.add(old, cotangent);
  }

  void seed(const Inst& yielded, Cotangents& cotangents) {
    for (int i = 0; const auto [output, element, component] : yielded_numbers(source().outputs)) {
      const Value number = yielded.operands[i++];
      if (!activity_.of_values[number]) continue;
      const auto indices = with_axis_of(source().outputs[output], own(), integer(element));
      give(number, Cotangent::of(read(arrays_.of_outputs.at(output), indices, component)),
           cotangents);
    }
  }

  void chain(Value old, const Cotangent& own, Statements block, Cotangents& cotangents) {
    const Inst& inst = source()[old];
    if (const auto found = contested_.find(old); found != contested_.end()) {
      const auto [term, best] = found->second;
      const Expr share = select(equal(operand(inst, term), best), expr(cotangents.settled(own)), 0);
      give(inst.operands[term], Cotangent::of(share), cotangents);
      return give(inst.operands[1 - term], own, cotangents);
    }
    if (inst.op == Op::Select && chain_optional_term(old, own, block, cotangents)) return;

    const Expr seed = expr(chooses(inst.op) ? cotangents.settled(own) : own.value);
    int position = inst.op == Op::Select ? 1 : 0;
    for (const Value each : differentiable_operands(source(), inst)) {
      const int index = position++;
      if (!activity_.of_values[each] || (index == 1 && shifts_.contains(old))) continue;
      const auto [product, risk] = times_partial(*this, old, index, seed);
      give(each,
           chooses(inst.op) ? Cotangent::of(product)
                            : Cotangent{product, own.seed, std::max(own.risk, risk)},
           cotangents);
    }
  }

  /// In `c ? sum + term : sum`, the sum gets all of the cotangent, whatever `c` is.
  bool chain_optional_term(Value old, const Cotangent& own, Statements block,
                           Cotangents& cotangents) {
    const std::vector<Value>& sides = source()[old].operands;
    for (const int side : {1, 2}) {
      const Inst& longer = source()[sides[side]];
      const Value sum = sides[3 - side];
      if (longer.op != Op::Add || std::ranges::count(longer.operands, sum) == 0 ||
          std::ranges::count(block, sides[side]) == 0)
        continue;
      const Product share = times_partial(*this, old, side, expr(cotangents.settled(own)));
      give(longer.operands[longer.operands[0] == sum ? 1 : 0], Cotangent::of(share.value),
           cotangents);
      give(sum, own, cotangents);
      return true;
    }
    return false;
  }

  std::vector<Value> mapped_indices(const Inst& access) {
    std::vector<Value> indices;
    for (const Value each : indices_of(access)) indices.push_back(mapped(each));
    return indices;
  }

  /// For a Get, a GetAt, a Read or a ReadBack.
  void reverse_use(const Inst& inst, const Cotangent& own, Cotangents& cotangents) {
    if (inst.op == Op::Get) return cotangents.add_to(inst.variable(), own);
    const Expr more = expr(cotangents.settled(own));
    if (inst.op == Op::GetAt) {
      const int home = homes_[inst.variable()];
      return set_at(home, operand(inst, 0), more + get_at(home, operand(inst, 0)));
    }
    const int beside = arrays_.of_parameters.at(inst.parameter());
    const Parameter& array = source().parameters[inst.parameter()];
    const bool is_flat = array.boundary == Boundary::Flat && table_[beside].rank == 1;
    const std::vector<Value> indices =
        is_flat ? std::vector<Value>{locate(*this, inst, array).position} : mapped_indices(inst);
    write(beside, indices,
          inst.op == Op::Read ? more : more + read(beside, indices, inst.component()),
          inst.component());
  }

  /// For a Set, a SetAt or a Write. What was there before has no effect on anything after it.
  void reverse_assignment(const Inst& inst, Cotangents& cotangents) {
    const Value stored = inst.operands.back();
    const Value zero = constant(source()[stored].type, 0);
    if (inst.op == Op::Set) {
      if (activity_.of_values[stored])
        give(stored, cotangents.held_by(inst.variable()), cotangents);
      cotangents.hold(inst.variable(), {});
    } else if (inst.op == Op::SetAt) {
      give(stored, Cotangent::of(get_at(homes_[inst.variable()], operand(inst, 0))), cotangents);
      set_at(homes_[inst.variable()], operand(inst, 0), zero);
    } else {
      const int beside = arrays_.of_parameters.at(inst.parameter());
      give(stored, Cotangent::of(read(beside, mapped_indices(inst), inst.component())), cotangents);
      if (function().parameters[beside].is_written())
        write(beside, mapped_indices(inst), zero, inst.component());
    }
  }

  /// Values from outside a construct collect their cotangents in variables while inside it.
  std::map<Value, int> collectors_for(const Effects& effects) {
    std::map<Value, int> collectors;
    for (const Value each : effects.captured) {
      const Type type = source()[each].type;
      set(collectors[each] = variable(type), constant(type, 0));
    }
    return collectors;
  }

  std::vector<int> active_scalars(const Effects& effects) const {
    std::vector<int> used;
    std::ranges::set_union(effects.read, effects.assigned, std::back_inserter(used));
    std::erase_if(used, [&](int each) { return !is_active_scalar(each); });
    return used;
  }

  void reverse_branch(Value condition, Statements body, Statements otherwise,
                      Cotangents& cotangents) {
    Block both(body.begin(), body.end());
    both.insert(both.end(), otherwise.begin(), otherwise.end());
    const Effects effects = effects_of(both);
    const std::vector<int> used = active_scalars(effects);
    for (const int each : used) cotangents.store(each);
    const std::map<Value, int> collectors = collectors_for(effects);

    std::set<int> changed;
    const auto reverse_side = [&](Statements side) {
      Cotangents inner = cotangents.for_branch();
      reverse_block(side, inner);
      for (const auto& [value, collector] : collectors) {
        if (const Cotangent own = inner.take(value)) set(collector, inner.settled(own));
      }
      for (const int each : used) {
        inner.store(each);
        if (!inner.agrees_with(cotangents, each)) changed.insert(each);
      }
    };
    if_else(condition, [&] { reverse_side(body); }, [&] { reverse_side(otherwise); });
    for (const int each : changed) cotangents.forget(each);
    for (const auto& [value, collector] : collectors)
      cotangents.add(value, Cotangent::of(get(collector)));
  }

  /// The terms that equal a minimum or maximum share its cotangent, and so may what the variable
  /// held before the loop. Changes `each_time` and `before` to match.
  std::vector<Value> share_out(Value loop, const Bookmark& mark, std::map<int, Value>& each_time,
                               std::map<int, Value>& before) {
    std::vector<Value> joins;
    std::vector<int> counted;
    for (const auto& [each, best] : mark.totals) {
      const Accumulation& accumulation = mark.accumulations.at(each);
      const std::size_t known = joins.size();
      for (const Value running : accumulation.running) {
        const Inst& inst = source()[running];
        // A loop around this one may have shared it out already.
        if (inst.op == accumulation.join && each_time[each] &&
            contested_.try_emplace(running, term_of(inst, accumulation), best).second)
          joins.push_back(running);
      }
      if (joins.size() > known) set(counted.emplace_back(each), constant(type(best), 0));
    }
    if (counted.empty()) return joins;
    is_counting_ = true;
    copy(loop);
    is_counting_ = false;
    for (const int each : counted) {
      const Expr winners = expr(get(each));
      const Expr first_won = equal(expr(mark.values.at(each)), mark.totals.at(each));
      // Nothing equals a NaN.
      each_time[each] = expr(each_time[each]) / max(select(first_won, winners + 1, winners), 1);
      before[each] = select(first_won | equal(winners, 0), expr(each_time[each]), 0);
    }
    return_to(mark);
    return joins;
  }

  void reverse_loop(Value old, const Bookmark& mark, Cotangents& cotangents) {
    const Block& body = source()[old].body;
    const Effects effects = effects_of(body);
    const auto is_live = [&](int each) {
      return holds(liveness_.read_first[old], each) || holds(liveness_.beside_body[old], each);
    };

    // An accumulator has the same cotangent in every iteration, and so has a temporary: zero.
    std::map<int, Value> each_time;
    std::vector<int> carried;
    for (const int each : active_scalars(effects)) {
      if (mark.accumulations.contains(each)) {
        each_time[each] = cotangents.settled(cotangents.held_by(each));
      } else if (!is_live(each)) {
        each_time[each] = {};
      } else {
        cotangents.store(carried.emplace_back(each));
      }
    }
    std::map<int, Value> before = each_time;
    const std::vector<Value> joins = share_out(old, mark, each_time, before);
    const std::map<Value, int> collectors = collectors_for(effects);
    for (const auto& [each, shift] : mark.shifts) {
      const auto [difference, total] = shift;
      shifts_.insert(difference);
      if (each_time.contains(each) && each_time[each])
        give(source()[difference].operands[1],
             {-(expr(each_time[each]) * total), each_time[each], Risk::Singular}, cotangents);
    }

    const auto undo = [&](Value index) {
      map(old, index);
      Cotangents inner = cotangents.for_loop(arrays_.accepted_in_loops);
      for (const auto& [each, value] : each_time) inner.override_home(each, Cotangent::of(value));
      reverse_block(body, inner);
      for (const auto& [value, collector] : collectors) {
        if (const Cotangent own = inner.take(value))
          set(collector, expr(get(collector)) + inner.settled(own));
      }
      for (const int each : carried) inner.store(each);
    };
    const auto advance = [&](Value index) {
      map(old, index);
      for (const Value each : body) {
        if (source()[each].op != Op::BreakIf) map(each, rewrite(each));
      }
    };

    std::vector<int> state;
    // Only a cotangent that passes from one iteration to another asks for the reverse order.
    bool is_ordered = effects.uses_slices;
    for (const int each : effects.assigned) {
      if (mark.accumulations.contains(each)) continue;
      const bool is_plain = each < std::ssize(homes_) && !is_array(each);
      is_ordered = is_ordered || !is_plain || (is_live(each) && is_active_scalar(each));
      if (is_plain ? holds(liveness_.read_first[old], each) : effects.read.contains(each))
        state.push_back(each);
    }
    if (!is_ordered) {
      undo_in_order(*this, state, mark.iterations, advance, undo);
    } else if (state.empty()) {
      repeat(mark.iterations, [&](Value i) { undo(expr(mark.iterations) - 1 - i); });
    } else {
      const bool is_counted = source()[old].op == Op::For;
      reverse_iterations(*this, state, mark.iterations,
                         is_counted ? ranges_[old].high + 1 : Interval{}.high, advance, undo);
    }

    for (const Value join : joins) contested_.erase(join);
    for (const auto& [each, shift] : mark.shifts) shifts_.erase(shift.first);
    for (const int each : carried) cotangents.forget(each);
    for (const auto& [each, value] : before) cotangents.override_home(each, Cotangent::of(value));
    for (const auto& [value, collector] : collectors)
      cotangents.add(value, Cotangent::of(get(collector)));
  }

  const Table& table_;
  const Extents& grid_;
  const Activity& activity_;
  const Reversal& arrays_;
  Liveness liveness_;
  ValueMap<Interval> ranges_;
  /// For each variable of the source, the one for its cotangent.
  std::vector<int> homes_;
  /// For each slice, the variable that says how much of its log has been read.
  std::map<int, int> positions_;
  /// For a Min or Max that accumulates: which operand is its term, and the loop's final result.
  std::map<Value, std::pair<int, Value>> contested_;
  /// Those count the terms that equal the result, in place of comparing.
  bool is_counting_ = false;
  /// The Subs whose shift has had its cotangent for the whole loop.
  std::set<Value> shifts_;
};

}  // namespace

Piece reverse(const Table& table, const Piece& piece, const Activity& activity,
              const Reversal& arrays) {
  Piece reversed{Reverser(table, piece, activity, arrays).reverse_cell(), piece.grid};
  table.simplify(reversed);
  return reversed;
}

}  // namespace cellwise::passes::gradient
