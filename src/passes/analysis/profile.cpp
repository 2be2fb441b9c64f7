#include "passes/analysis/profile.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "passes/analysis/cost.hpp"
#include "passes/analysis/interior.hpp"
#include "passes/analysis/liveness.hpp"
#include "passes/analysis/offsets.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/reductions.hpp"
#include "passes/analysis/shared_loads.hpp"
#include "passes/analysis/variance.hpp"
#include "passes/simplify/simplify.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

bool is_short(std::optional<std::int32_t> stride) {
  return stride && *stride != 0 && *stride >= -8 && *stride <= 8;
}

class Profiler {
 public:
  Profiler(const Function& function, const Assumptions& assumed)
      : function_(function),
        typical_(analyze_ranges(function, assumed)),
        main_loop_(find_main_loop()),
        variances_(analyze_variance(function, function.body, {.iterations_of = main_loop_})) {}

  Profile run() {
    profile_.size = code_size(function_, function_.body);
    profile_.cost = running_cost(function_, function_.body, typical_);
    for (const Variable& variable : function_.variables) profile_.local_numbers += variable.length;
    if (main_loop_) describe_main_loop();
    visit(function_.body, 1);
    return profile_;
  }

 private:
  Value find_main_loop() const {
    Value costliest;
    double most = 0;
    for (const Value value : function_.body) {
      const double cost =
          is_loop(function_[value].op) ? running_cost(function_, {value}, typical_) : 0;
      if (cost > most) std::tie(costliest, most) = std::pair(value, cost);
    }
    return costliest;
  }

  void describe_main_loop() {
    const Inst& inst = function_[main_loop_];
    Profile::Loop& loop = profile_.loop;
    loop.iterations = typical_iterations(inst, typical_);
    loop.size = code_size(function_, inst.body);
    const Liveness liveness = analyze_liveness(function_);
    for (const int variable : variables_used(function_, inst.body, Op::Set)) {
      loop.carried += holds(liveness.read_first[main_loop_], variable) ? 1 : 0;
    }
    walk(function_, inst.body, [&](Value value, const Inst& each) {
      if (variances_.values[value].varies(0)) loop.same_along_row = false;
      if ((each.op == Op::Min || each.op == Op::Max) && each.type == kFloat32) loop.compares = true;
    });
    loop.is_reduction = find_accumulators(function_, liveness, main_loop_).has_value();
    for (const SharedLoad& shared : find_shared_loads(function_, function_.body, main_loop_)) {
      ++loop.shared_loads[shared.axis];
    }
  }

  void visit(const Block& block, double times) {
    for (const Value value : block) {
      const Inst& inst = function_[value];
      if (inst.op == Op::Load) count_load(inst, times);
      const Variance& paths = variances_.paths[value];
      if (paths.varies(0) || paths.varies(1))
        (is_loop(inst.op) ? profile_.loops_diverge : profile_.branches_diverge) = true;
      visit(inst.body, is_loop(inst.op) ? times * typical_iterations(inst, typical_) : times);
      visit(inst.otherwise, times);
    }
  }

  void count_load(const Inst& load, double times) {
    const auto [x, y, z, iteration] = variances_.values[load.operands[0]].stride;
    Profile::Loads& loads = profile_.loads;
    (x == 0                ? loads.shared
     : is_short(x)         ? loads.contiguous
     : is_short(iteration) ? loads.by_iterations
     : x && y == 1         ? loads.transposed
                           : loads.scattered) += times;

    if (is_short(x) && y == 0 && iteration != 0 && !is_short(iteration))
      profile_.loop.walks_down = true;
    const auto [base, constant] = split_offset(function_, load.operands[0]);
    if (iteration == 1 && (x.value_or(1) % 4 != 0 || y.value_or(1) % 4 != 0))
      profile_.loop.is_aligned = false;
    if (!y || y == 0 || !is_short(x)) return;
    for (const int rows : {-2, -1, 1, 2}) {
      const std::int64_t other = constant + std::int64_t{rows} * *y;
      profile_.shares_rows = profile_.shares_rows || seen_.contains({load.buffer(), base, other});
    }
    seen_.insert({load.buffer(), base, constant});
  }

  const Function& function_;
  ValueMap<Interval> typical_;
  Value main_loop_;
  Variances variances_;
  Profile profile_;
  std::set<std::tuple<int, Value, std::int64_t>> seen_;
};

}  // namespace

Profile analyze_profile(const Function& function, const Assumptions& assumed) {
  // With only the middle to compute, the simplifier takes out the clamps and the edge tests.
  Assumptions middle = Assumptions::exactly(function, assumed.typical);

  for (int axis = 0; axis < 3; ++axis) {
    const Interval coordinates = middle_coordinates(assumed, axis);
    middle.ranges[slot::kBegin + axis] = Interval::point(coordinates.low);
    middle.ranges[slot::kEnd + axis] = Interval::point(coordinates.high + 1);
  }
  Profile profile = Profiler(simplify(function, middle), middle).run();
  for (int axis = 0; axis < 3; ++axis) profile.extent[axis] = assumed.typical_extent(axis);
  return profile;
}

}  // namespace cellwise::passes
