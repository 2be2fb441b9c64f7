#include "passes/normalize/split_local_arrays.hpp"

#include <map>

#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"
#include "passes/analysis/local_arrays.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/variance.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class ArraySplitter final : public Rewriter {
 public:
  ArraySplitter(const Function& source, const Assumptions& assumed)
      : Rewriter(source),
        ranges_(analyze_ranges(source, assumed)),
        typical_(typical_ranges(source, assumed)),
        variances_(analyze_variance(source, source.body)),
        working_(find_working_arrays(source)),
        accounts_(source.variables.size()),
        read_in_phase_(source, -1) {
    weigh(source.body, 1);
  }

 private:
  /// How many selects take as long as a gather or a scatter.
  static constexpr int kScatteredCost = 24;
  static constexpr int kMaxSelects = 2048;

  struct Account {
    /// What running the function would save without memory, in selects.
    double gain = 0;
    int selects = 0;
    bool is_indexed = false;
  };

  void weigh(const Block& block, double times) {
    for (const Value value : block) {
      const Inst& inst = source()[value];
      weigh(inst.body, is_loop(inst.op) ? times * typical_iterations(inst, typical_) : times);
      weigh(inst.otherwise, times);
      if (!is_element_access(inst.op)) continue;
      Account& account = accounts_[inst.variable()];
      const Value index = inst.operands[0];
      const bool is_working = working_[inst.variable()];
      if (constant_of(source(), index)) {
        // A table is filled before the launch.
        account.gain += is_working ? times : 0;
        continue;
      }
      const Interval span = reach(inst);
      auto selects = static_cast<int>(std::max<std::int64_t>(span.high - span.low + 1, 0));
      // Reads share the selects of the choices that their indices share.
      if (is_working && inst.op == Op::GetAt && is_choice(inst)) selects = std::min(selects, 2);
      const Variance& variance = variances_.values[index];
      const bool scatters = is_working && (variance.varies(0) || variance.varies(1));
      account.gain += times * ((scatters ? kScatteredCost : kShortArray) - selects);
      account.selects += selects;
      account.is_indexed = true;
    }
  }

  bool is_split(int variable) const {
    const Account& account = accounts_[variable];
    const int length = source().variables[variable].length;
    return !account.is_indexed || length <= kShortArray ||
           (length <= kMaxRegisterArray && account.gain >= 0 && account.selects <= kMaxSelects);
  }

  Interval all_of(const Inst& access) const {
    return {0, source().variables[access.variable()].length - 1};
  }

  /// The elements that an access may mean.
  Interval reach(const Inst& access) const {
    return intersection(wrapped(ranges_[access.operands[0]]), all_of(access));
  }

  /// `base * factor + offset`, in wrapping arithmetic.
  struct ScaledIndex {
    Value base;
    std::uint32_t factor = 1;
    std::uint32_t offset = 0;

    ScaledIndex with(Value other) const { return {other, factor, offset}; }
  };

  /// Moves the constants of the base into the factor and the offset.
  ScaledIndex peeled(ScaledIndex index) const {
    const auto [base, more] = split_offset(source(), index.base);
    index = {base, index.factor, index.offset + index.factor * more};
    if (!base || source()[base].op != Op::Mul) return index;
    const auto factor = constant_of(source(), source()[base].operands[1]);
    return factor ? peeled({source()[base].operands[0], index.factor * *factor, index.offset})
                  : index;
  }

  /// Whether the index only selects among a few constants, as where a search ended.
  bool is_choice(const Inst& access) const {
    int room = 2 * source().variables[access.variable()].length;
    for (Block pending{access.operands[0]}; !pending.empty();) {
      const Value base = peeled({pending.back()}).base;
      pending.pop_back();
      if (!base) continue;
      if (source()[base].op != Op::Select || --room < 0) return false;
      pending.insert(pending.end(), {source()[base].operands[1], source()[base].operands[2]});
    }
    return true;
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (has_body(inst.op)) {
      ++phase_;
      copy(old);
      ++phase_;
      return mapped(old);
    }
    if (!is_element_access(inst.op) || !is_split(inst.variable())) return copy(old);
    if (inst.op == Op::GetAt) {
      read_in_phase_[old] = phase_;
      return is_choice(inst) ? read_choice(inst, {inst.operands[0]}) : read_any(inst);
    }
    is_choice(inst) ? write_choice(inst, {inst.operands[0]}, expr(boolean(true))) : write_any(inst);
    ++phase_;
    return {};
  }

  int element(const Inst& access, std::int64_t index) {
    const auto [entry, is_new] = elements_.try_emplace({access.variable(), index});
    if (is_new) entry->second = variable(source().variables[access.variable()].type);
    return entry->second;
  }

  Value read_choice(const Inst& read, ScaledIndex index) {
    index = peeled(index);
    if (!index.base) {
      return all_of(read).contains(index.offset) ? get(element(read, index.offset))
                                                 : constant(read.type, 0);
    }
    const Inst& choice = source()[index.base];
    const Value taken = read_choice(read, index.with(choice.operands[1]));
    const Value other = read_choice(read, index.with(choice.operands[2]));
    return op(Op::Select, {operand(choice, 0), taken, other});
  }

  void write_choice(const Inst& write, ScaledIndex index, Expr chosen) {
    index = peeled(index);
    if (index.base) {
      const Inst& choice = source()[index.base];
      write_choice(write, index.with(choice.operands[1]), chosen & operand(choice, 0));
      write_choice(write, index.with(choice.operands[2]), chosen & !operand(choice, 0));
    } else if (all_of(write).contains(index.offset)) {
      const int id = element(write, index.offset);
      set(id, select(chosen, operand(write, 1), get(id)));
    }
  }

  Value read_any(const Inst& read) {
    Interval span = reach(read);
    Value found =
        span == ranges_[read.operands[0]] ? get(element(read, span.low++)) : constant(read.type, 0);
    for (auto index = span.low; index <= span.high; ++index) {
      const Expr here = equal(operand(read, 0), static_cast<int>(index));
      found = select(here, expr(get(element(read, index))), found);
    }
    return found;
  }

  /// In `a[i] += x`, each element can add to itself, and none need be selected first.
  void write_any(const Inst& write) {
    const Inst& sum = source()[write.operands[1]];
    int side = -1;
    for (int i = 0; i < 2 && (sum.op == Op::Add || sum.op == Op::Sub); ++i) {
      const Inst& read = source()[sum.operands[i]];
      if (read_in_phase_[sum.operands[i]] == phase_ && read.variable() == write.variable() &&
          read.operands[0] == write.operands[0]) {
        side = i;
      }
    }
    const Interval span = reach(write);
    for (auto index = span.low; index <= span.high; ++index) {
      const int id = element(write, index);
      const Value held = get(id);
      Expr value = operand(write, 1);
      if (side >= 0) {
        Inst own = translate(sum);
        own.operands[side] = held;
        value = expr(append(std::move(own)));
      }
      set(id, select(equal(operand(write, 0), static_cast<int>(index)), value, held));
    }
  }

  ValueMap<Interval> ranges_;
  ValueMap<Interval> typical_;
  Variances variances_;
  std::vector<bool> working_;
  std::vector<Account> accounts_;
  std::map<std::pair<int, std::int64_t>, int> elements_;
  /// No element changes within a phase.
  int phase_ = 0;
  ValueMap<int> read_in_phase_;
};

}  // namespace

Function split_local_arrays(const Function& function, const Assumptions& assumed) {
  return ArraySplitter(function, assumed).run();
}

}  // namespace cellwise::passes
