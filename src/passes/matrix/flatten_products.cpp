#include "passes/matrix/flatten_products.hpp"

#include <algorithm>
#include <map>

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/matrix/products.hpp"
#include "passes/normalize/collapse_loops.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

class NestFlattener final : public Rewriter {
 public:
  NestFlattener(const Function& source, const Assumptions& assumed)
      : Rewriter(source), ranges_(analyze_ranges(source, assumed)) {}

  bool has_flattened() const { return !iterations_.empty(); }

 private:
  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (const auto found = iterations_.find(old); found != iterations_.end()) {
      map(old, found->second);
      rewrite_block(inst.body);
      return {};
    }
    if (inst.op != Op::For || std::ranges::count(source().body, old) == 0) return copy(old);
    const Block nest = perfect_nest(source(), old);
    const auto count_of = [&](Value loop) { return source()[source()[loop].operands[0]].int32(); };
    const std::int64_t most = std::max<std::int64_t>(wrapped(ranges_[inst.operands[0]]).high, 1);
    std::int64_t length = 1;
    for (std::size_t i = 1; i < nest.size() && Interval{}.contains(length * most); ++i)
      length *= count_of(nest[i]);
    if (nest.size() < 2 || !Interval{}.contains(length * most)) return copy(old);

    repeat(max(operand(inst, 0), 0) * static_cast<int>(length), [&](Value position) {
      Expr rest = expr(position);
      for (std::size_t i = nest.size() - 1; i > 0; --i) {
        iterations_[nest[i]] = rest % count_of(nest[i]);
        rest = rest / count_of(nest[i]);
      }
      iterations_[old] = rest;
      rewrite(old);
    });
    return {};
  }

  ValueMap<Interval> ranges_;
  /// What stands for the iteration of each loop that is gone.
  std::map<Value, Value> iterations_;
};

}  // namespace

Function flatten_products(const Function& cell, const Assumptions& assumed) {
  NestFlattener flattener(cell, assumed);
  const Function flat = flattener.run();
  return flattener.has_flattened() && find_products(simplify(flat, assumed), assumed) ? flat : cell;
}

}  // namespace cellwise::passes
