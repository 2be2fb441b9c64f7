#include "passes/analysis/variance.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"
#include "ir/interval.hpp"
#include "passes/analysis/liveness.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;
using Stride = std::optional<std::int32_t>;

class VarianceAnalysis {
 public:
  VarianceAnalysis(const Function& function, const VarianceOptions& options)
      : function_(function),
        options_(options),
        liveness_(analyze_liveness(function)),
        result_{ValueMap<Variance>(function), ValueMap<Variance>(function),
                std::vector<Variance>(function.variables.size()), ValueMap<bool>(function)} {}

  Variances run(const Block& block) {
    do {
      changed_ = false;
      visit(block);
    } while (changed_);
    return std::move(result_);
  }

 private:
  void free_along(Variance& variance, int axis) {
    changed_ = changed_ || !variance.is_free(axis);
    variance.stride[axis].reset();
  }

  void absorb(Variance& variance, const Variance& cause) {
    for (int axis = 0; axis < kAxes; ++axis) {
      if (cause.varies(axis)) free_along(variance, axis);
    }
  }

  void visit(const Block& block) {
    for (const Value value : block) {
      const Inst& inst = function_[value];
      if (has_body(inst.op)) {
        construct(value);
      } else if (inst.op == Op::BreakIf) {
        absorb(result_.paths[enclosing_.back()], result_.values[inst.operands[0]]);
      } else if (inst.op == Op::Set || inst.op == Op::SetAt) {
        assignment(value);
      } else {
        if (inst.op == Op::GetAt) indexing(inst);
        for (int axis = 0; axis < kAxes; ++axis) {
          result_.values[value].stride[axis] = stride(inst, axis);
        }
      }
    }
  }

  void construct(Value value) {
    const Inst& inst = function_[value];
    for (const Value operand : inst.operands) absorb(result_.paths[value], result_.values[operand]);
    if (std::ranges::count(options_.iterations_of, value) > 0) {
      result_.values[value].stride[kPartAxis] = 1;
    }
    enclosing_.push_back(value);
    visit(inst.body);
    visit(inst.otherwise);
    enclosing_.pop_back();
  }

  void assignment(Value value) {
    const Inst& inst = function_[value];
    Variance& variable = result_.variables[inst.variable()];
    for (const Value operand : inst.operands) absorb(variable, result_.values[operand]);
    for (const Value construct : enclosing_) {
      for (int axis = 0; axis < kAxes; ++axis) {
        if (!result_.paths[construct].varies(axis)) continue;
        if (axis == options_.lane_axis) {
          // Lanes that sit this out do not mind, unless they will read the variable.
          if (!holds(liveness_.beside_body[construct], inst.variable())) continue;
          result_.masked[value] = true;
        }
        free_along(variable, axis);
      }
    }
  }

  /// Lanes that pick different elements of a local array each need their own.
  void indexing(const Inst& inst) {
    const int axis = options_.lane_axis;
    if (axis >= 0 && result_.values[inst.operands[0]].varies(axis)) {
      free_along(result_.variables[inst.variable()], axis);
    }
  }

  Stride stride(const Inst& inst, int axis) const {
    if (inst.op == Op::Cell) return inst.axis() == axis ? 1 : 0;
    if (inst.op == Op::CopyIndex)
      return inst.get<attr::GridAxis>().index == axis ? Stride() : Stride(0);
    // Each cell makes its contribution, even where all make the same.
    if (inst.op == Op::Atomic && axis != kPartAxis) return std::nullopt;
    if (inst.op == Op::Combine && axis == kPartAxis) return 0;
    if ((inst.op == Op::Get || inst.op == Op::GetAt) &&
        result_.variables[inst.variable()].varies(axis)) {
      return std::nullopt;
    }
    bool varies = false;
    for (const Value operand : inst.operands) {
      if (result_.values[operand].is_free(axis)) return std::nullopt;
      varies = varies || result_.values[operand].varies(axis);
    }
    if (!varies) return 0;
    if (inst.type == kInt64) return long_stride(inst, axis);
    return inst.type == kInt32 ? linear_stride(inst, axis) : std::nullopt;
  }

  /// For the addresses of long arrays, which are sums of extended indices.
  Stride long_stride(const Inst& inst, int axis) const {
    if (inst.operands.empty()) return std::nullopt;
    const auto of = [&](Value operand) -> Bits { return *result_.values[operand].stride[axis]; };
    const Value first = inst.operands.front();
    const Inst& last = function_[inst.operands.back()];
    std::optional<Bits> stride;
    if (inst.op == Op::Extend &&
        (last.op == Op::Cell || last.op == Op::For || last.relaxation() == Relaxation::NoWrap)) {
      stride = of(first);
    } else if (inst.op == Op::Add) {
      stride = of(first) + of(inst.operands.back());
    } else if (inst.op == Op::Mul && last.op == Op::Constant && Interval{}.contains(last.bits())) {
      stride = of(first) * last.bits();
    }
    return stride && Interval{}.contains(*stride) ? Stride(*stride) : std::nullopt;
  }

  Stride linear_stride(const Inst& inst, int axis) const {
    const auto of = [&](int operand) {
      return *result_.values[inst.operands[operand]].stride[axis];
    };
    if (inst.op == Op::Neg) return evaluate_int32(Op::Neg, of(0));
    if (inst.op == Op::Add || inst.op == Op::Sub) return evaluate_int32(inst.op, of(0), of(1));
    if (inst.op != Op::Mul && inst.op != Op::Shl) return std::nullopt;
    const Inst& factor = function_[inst.operands[1]];
    if (factor.op != Op::Constant) return std::nullopt;
    return evaluate_int32(inst.op, of(0), factor.int32());
  }

  const Function& function_;
  VarianceOptions options_;
  Liveness liveness_;
  Variances result_;
  std::vector<Value> enclosing_;
  bool changed_ = false;
};

}  // namespace

Variances analyze_variance(const Function& function, const Block& block,
                           const VarianceOptions& options) {
  return VarianceAnalysis(function, options).run(block);
}

}  // namespace cellwise::passes
