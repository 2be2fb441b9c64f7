#include "runtime/pipeline/resolved.hpp"

#include "passes/analysis/cost.hpp"
#include "passes/compose/formula.hpp"
#include "passes/simplify/simplify.hpp"
#include "runtime/access.hpp"
#include "runtime/call.hpp"
#include "runtime/variants.hpp"

namespace cellwise::runtime {

Resolved::Resolved(const Step& step) {
  const std::vector<Argument> arguments = arguments_of(step);
  const Call call(*step.kernel, arguments);
  request = call.variants().request_for(call.uniforms());
  uniforms = call.uniforms();
  bound.assign(call.bound_arguments().begin(), call.bound_arguments().end());
  grid = call.grid();
  device = call.shared_device();
  stop = step.kernel->options().stop;

  const ir::Function& cell = call.variants().cell();
  for (int i = 0; i < std::ssize(step.operands); ++i) {
    if (step.operands[i].varying < 0) continue;
    varies = true;
    // A view's offset comes after its extents.
    const int first = ir::slot::of_parameter(cell, i) + cell.parameters[i].rank;
    const int end = ir::slot::of_parameter(cell, i + 1);
    std::fill_n(request.assumed.ranges.begin() + first,
                (end - first) / (cell.parameters[i].rank + 1), ir::Interval{});
  }
  is_pinned = varies && !passes::plan_serves(cell, passes::plan_numbers(cell, uniforms),
                                             request.assumed.ranges);
}

const ir::Target& Resolved::target() const { return device->target(); }

const ir::Function* Resolved::formula() const {
  if (!formula_) {
    formula_.emplace();
    if (!request.cell.scheduled) *formula_ = passes::as_formula(request.cell, request.assumed);
  }
  return *formula_ ? &**formula_ : nullptr;
}

const passes::Footprints& Resolved::footprints() const {
  if (!footprints_) footprints_.emplace(request.cell, request.assumed.typical);
  return *footprints_;
}

double Resolved::instructions() const {
  if (instructions_) return *instructions_;
  passes::Assumptions middle = request.assumed;
  for (int axis = 0; axis < 3; ++axis) {
    const int extent = middle.typical_extent(axis);
    middle.ranges[ir::slot::kBegin + axis] = ir::Interval::point(extent / 4);
    middle.ranges[ir::slot::kEnd + axis] = ir::Interval::point(extent - extent / 4);
  }
  const ir::Function cell = passes::simplify(footprints().cell(), middle);
  const auto price = [](const ir::Inst& inst) {
    // Most such sums become part of an address.
    return inst.op == ir::Op::Add && inst.type == ir::kInt32 ? 0 : passes::cost_of(inst);
  };
  return instructions_.emplace(
      passes::running_cost(cell, cell.body, passes::typical_ranges(cell, request.assumed), price));
}

bool may_be_moved(const Step& step) {
  const Options& options = step.kernel->options();
  return options.schedule.empty() && !options.tune && !options.random && !resolve(step).is_pinned;
}

const Resolved& resolve(const Step& step) {
  if (!step.resolved) step.resolved = std::make_shared<const Resolved>(step);
  return *step.resolved;
}

std::vector<Operand> all_operands(const Step& step) {
  std::vector<Operand> operands = step.operands;
  for (const Argument& constant : resolve(step).bound) operands.push_back({constant});
  return operands;
}

bool is_same_array(const Operand& a, const Operand& b) {
  if (!a.argument.array() || !b.argument.array() || a.slot != b.slot) return false;
  if (a.slot < 0 && a.varying != b.varying) return false;
  return a.slot >= 0 || Access::memory(a.argument.array()) == Access::memory(b.argument.array());
}

Step copy_of_call(const Step& step) {
  return {.name = step.name,
          .operands = step.operands,
          .results = step.results,
          .layouts = step.layouts,
          .kernel = step.kernel,
          .resolved = step.resolved};
}

}  // namespace cellwise::runtime
