// The hardware's min and max are wrong only if an operand is a NaN or -0. Two running values, the
// trackers, detect those more cheaply than a test of each operand would:
// - The sum of all operands is a NaN if any of them is.
// - Read as an integer, -0 is the least of all bit patterns, so the integer minimum of all operands
//   is that pattern if any of them is -0.
//
// For an operand `a + b`, it is enough to track `a` and `b`, which many sums may share. Their total
// is a NaN whenever `a + b` is, and `a + b` is -0 only if both are.

#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "ir/rewriter.hpp"
#include "ir/shuffle.hpp"
#include "ir/uniforms.hpp"
#include "passes/schedule/guess_extremes.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr std::int32_t kNegativeZero = std::numeric_limits<std::int32_t>::min();

bool is_guess(const Inst& inst) { return inst.relaxation() == Relaxation::Speculative; }

class GuessWatcher final : public Rewriter {
 public:
  GuessWatcher(const Function& source, const Target& target)
      : Rewriter(source),
        register_lanes_(target.vector_lanes),
        fuses_(target.fuses_multiply_add),
        is_compared_(source),
        uses_(source) {
    walk(source, [&](Value, const Inst& inst) {
      for (const Value operand : inst.operands) {
        ++uses_[operand];
        if (is_guess(inst)) is_compared_[operand] = true;
        if (is_guess(inst) && source[operand].op == Op::Get)
          watched_variables_.insert(source[operand].variable());
      }
      if (!is_guess(inst)) return;
      for (const Scalar scalar : {Scalar::Float32, Scalar::Int32}) {
        for (const int lanes : {1, std::min(inst.type.lanes, register_lanes_)}) {
          const auto [entry, is_new] = trackers_.try_emplace({scalar, lanes});
          if (is_new) entry->second.variable = variable({scalar, lanes});
        }
      }
    });
  }

 private:
  struct Tracker {
    int variable = 0;
    std::set<Value> seen;
    /// Not yet in the variable. They are joined as a tree, so that they do not wait for each other.
    std::vector<Value> pending;
  };

  Value join(Value a, Value b) {
    return op(type(a).scalar == Scalar::Float32 ? Op::Add : Op::Min, {a, b});
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (has_body(inst.op) || inst.op == Op::BreakIf || inst.op == Op::Misguessed) flush();
    if (inst.op == Op::Misguessed) return has_failed();
    if (has_body(inst.op)) return construct(old);
    if (is_guess(inst) || (inst.op == Op::Set && watched_variables_.contains(inst.variable()))) {
      for (const Value operand : inst.operands) watch(operand);
    }
    return fuses_ && inst.op == Op::Add && is_compared_[old] && source().math == MathMode::Default
               ? add_by_multiplier(operand(inst, 0), operand(inst, 1))
               : copy(old);
  }

  /// Comparisons keep a core's adders busy while its multipliers idle. The 1 is hidden from LLVM.
  Value add_by_multiplier(Value a, Value b) {
    const Value one =
        (expr(uniform(slot::kZero)) | std::bit_cast<std::int32_t>(1.0F)).apply(Op::Bitcast);
    const Value ones = splat(one, type(a).lanes);
    return op(Op::MulAdd, {a, type(a).lanes > 1 ? ones : one, b});
  }

  Value construct(Value old) {
    const Value value = append(translate(source()[old]));
    map(old, value);
    for (const auto body : {&Inst::body, &Inst::otherwise}) {
      open(function()[value].*body);
      rewrite_block(source()[old].*body);
      flush();
      close();
    }
    return value;
  }

  void watch(Value old) {
    const Inst& inst = source()[old];
    if (is_guess(inst) || (inst.op == Op::Get && watched_variables_.contains(inst.variable())))
      return;
    if (inst.op == Op::Constant && inst.bits() != kNegativeZero && !std::isnan(inst.float32()))
      return;

    if (inst.op == Op::Add) {
      const Value a = inst.operands[0];
      const Value b = inst.operands[1];
      record(Scalar::Float32, a);
      record(Scalar::Float32, b);
      record(Scalar::Int32, uses_[a] > uses_[b] ? a : b);
    } else {
      record(Scalar::Float32, old);
      if (inst.op != Op::Abs) record(Scalar::Int32, old);
    }
  }

  void record(Scalar kind, Value old) {
    const Inst& inst = source()[old];
    if (inst.op == Op::Splat) return record(kind, inst.operands[0]);
    Tracker& tracker = trackers_.at({kind, std::min(inst.type.lanes, register_lanes_)});
    if (!tracker.seen.insert(old).second) return;
    Value joined =
        fit_register(kind == Scalar::Float32 ? mapped(old) : op(Op::Bitcast, {mapped(old)}));
    for (std::size_t count = tracker.seen.size(); count % 2 == 0; count /= 2) {
      joined = join(tracker.pending.back(), joined);
      tracker.pending.pop_back();
    }
    tracker.pending.push_back(joined);
  }

  /// Joins the halves of a long vector, so that a tracker takes one register.
  Value fit_register(Value vector) {
    const int lanes = type(vector).lanes / 2;
    if (lanes < register_lanes_) return vector;
    const Value low = shuffle(*this, vector, vector, lanes, [&](int i) { return i; });
    return fit_register(
        join(low, shuffle(*this, vector, vector, lanes, [&](int i) { return lanes + i; })));
  }

  void flush() {
    for (auto& [type, tracker] : trackers_) {
      tracker.seen.clear();
      if (tracker.pending.empty()) continue;
      Value joined = tracker.pending.back();
      tracker.pending.back() = get(tracker.variable);
      for (; !tracker.pending.empty(); tracker.pending.pop_back()) {
        joined = join(joined, tracker.pending.back());
      }
      set(tracker.variable, joined);
    }
  }

  /// The trackers are never reset, since a guess may have been hoisted out of the loop over blocks.
  Value has_failed() {
    Expr wrong = expr(boolean(false));
    for (const auto& [type, tracker] : trackers_) {
      Expr seen = expr(get(tracker.variable));
      // Of a sum's operands, one may be in a vector's tracker and the other in the scalar's.
      if (type.first == Scalar::Float32 && type.second > 1)
        seen = seen + splat(get(trackers_.at({Scalar::Float32, 1}).variable), type.second);
      const auto word = [&](std::int32_t bits) {
        return constant(kInt32.with_lanes(seen.type().lanes), bits);
      };
      const Expr alarm = type.first == Scalar::Int32
                             ? equal(seen, word(kNegativeZero))
                             : (seen.apply(Op::Bitcast) & word(~kNegativeZero)) > word(0x7F800000);
      wrong = wrong | (type.second == 1 ? Value(alarm) : op(Op::Any, {alarm}));
    }
    return wrong;
  }

  int register_lanes_;
  bool fuses_;
  ValueMap<bool> is_compared_;
  ValueMap<int> uses_;
  /// What is put in these is watched, so what is read from them need not be.
  std::set<int> watched_variables_;
  std::map<std::pair<Scalar, int>, Tracker> trackers_;
};

}  // namespace

Function watch_guesses(const Function& program, const Target& target) {
  return GuessWatcher(program, target).run();
}

}  // namespace cellwise::passes
