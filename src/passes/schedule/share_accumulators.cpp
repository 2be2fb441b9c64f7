#include "passes/schedule/share_accumulators.hpp"

#include <map>

#include "ir/evaluate.hpp"
#include "ir/rewriter.hpp"
#include "passes/analysis/cost.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

/// A work group clears and flushes the whole table, which pays for about this many words for each
/// of its contributions.
constexpr double kWordsPerContribution = 2;

class AccumulatorSharer final : public Rewriter {
 public:
  AccumulatorSharer(const Function& program, const Assumptions& assumed, const Target& target)
      : Rewriter(program) {
    const ValueMap<Interval> typical = typical_ranges(program, assumed);
    const Extent3& cells = program.group.cells;
    double room = target.max_shared_bytes / 4.0;
    for (int id = 0; id < std::ssize(program.buffers); ++id) {
      const int parameter = program.parameter_of(program.buffers[id]);
      if (parameter < 0 || !program.parameters[parameter].is_accumulator()) continue;
      const Parameter& array = program.parameters[parameter];
      double words = array.element.components;
      for (int axis = 0; axis < array.rank; ++axis) {
        words *=
            static_cast<double>(assumed.ranges[slot::of_parameter(program, parameter) + axis].high);
      }
      const double contributions =
          1.0 * cells[0] * cells[1] * cells[2] *
          running_cost(program, program.body, typical, [&](const Inst& inst) {
            return inst.op == Op::Atomic && inst.buffer() == id ? 1 : 0;
          });
      if (words == 0 || words > std::min(room, kWordsPerContribution * contributions) ||
          size_of(array.element.storage) != 4)
        continue;
      room -= words;
      tables_[id] = buffer({Buffer::Role::Shared, 0, Storage::Int32, 1, static_cast<int>(words)});
    }
  }

  Function share() {
    if (tables_.empty()) return source();
    for_each_word([&](int id, const Parameter& array, Expr word) {
      store(tables_[id], word, untouched(array));
    });
    barrier();
    rewrite_block(source().body);
    barrier();
    for_each_word([&](int id, const Parameter& array, Expr word) {
      const Expr bits = expr(load(tables_[id], word));
      const Expr number = is_float(array.element.storage) ? bits.apply(Op::Bitcast) : bits;
      if_then(!equal(bits, untouched(array)),
              [&] { atomic(id, join_of(array.role), word, number); });
    });
    return finish();
  }

 private:
  Value untouched(const Parameter& array) {
    return constant(kInt32, identity_of(join_of(array.role), Scalar::Int32));
  }

  void for_each_word(const std::function<void(int id, const Parameter&, Expr word)>& visit) {
    const int threads = source().group.threads[0];
    for (const auto& entry : tables_) {
      const int length = function().buffers[entry.second].length;
      const Parameter& array =
          source().parameters[source().parameter_of(source().buffers[entry.first])];
      repeat(integer((length - 1) / threads + 1), [&](Value turn) {
        const Expr word = expr(turn) * threads + thread_id();
        if_then(word < length, [&] { visit(entry.first, array, word); });
      });
    }
  }

  Value rewrite(Value old) override {
    const Value value = copy(old);
    if (Inst& inst = function()[value]; inst.op == Op::Atomic && tables_.contains(inst.buffer())) {
      inst.edit<attr::Update>().buffer = tables_[inst.buffer()];
    }
    return value;
  }

  /// The shared buffer that stands in for an accumulator's.
  std::map<int, int> tables_;
};

}  // namespace

Function share_accumulators(const Function& program, const Assumptions& assumed,
                            const Target& target) {
  return AccumulatorSharer(program, assumed, target).share();
}

}  // namespace cellwise::passes
