#include "passes/schedule/distribute_loads.hpp"

#include "ir/rewriter.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/analysis/variance.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr std::size_t kMaxChoices = 3;
constexpr int kMaxDepth = 8;

class LoadDistributor final : public Rewriter {
 public:
  LoadDistributor(const Function& source, const Assumptions& assumed)
      : Rewriter(source), ranges_(analyze_ranges(source, assumed)) {}

 private:
  struct Choice {
    Expr chosen;
    Expr value;
  };
  /// Exactly one is chosen in each lane. None stands for a value that is not of this form.
  using Choices = std::vector<Choice>;

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    if (inst.op == Op::Cells) {
      lane_axis_ = source().shapes[inst.shape()].lane_axis;
      variances_ = analyze_variance(source(), inst.body, {.lane_axis = lane_axis_});
    }
    if (inst.op != Op::Load || !variances_ || lane_axis_ < 0 || !is_free(inst.operands[0]))
      return copy(old);
    const Choices addresses = choices(inst.operands[0], 0);
    if (addresses.empty()) return copy(old);

    const Value wanted = mask_of(inst) ? mapped(mask_of(inst)) : boolean(true);
    Value result;
    for (const auto& [chosen, address] : addresses) {
      const Expr loaded = expr(load(inst.buffer(), address, chosen & wanted));
      result = result ? select(chosen, loaded, result) : loaded;
    }
    return result;
  }

  bool is_free(Value value) const { return variances_->values[value].is_free(lane_axis_); }

  Choices choices(Value old, int depth) {
    if (!is_free(old)) return {{expr(boolean(true)), expr(mapped(old))}};
    const Inst& inst = source()[old];
    if (inst.op == Op::URem && depth < kMaxDepth) return periods(inst, depth);
    const bool scales = inst.op == Op::Mul && source()[inst.operands[1]].op == Op::Constant;
    const bool picks = inst.op == Op::Select || inst.op == Op::Min || inst.op == Op::Max;
    const bool sums = inst.op == Op::Add || inst.op == Op::Sub;
    if (depth == kMaxDepth || (!scales && !picks && !sums)) return {};

    const int first = inst.op == Op::Select ? 1 : 0;
    const Choices left = choices(inst.operands[first], depth + 1);
    const Choices right = left.empty() ? left : choices(inst.operands[first + 1], depth + 1);
    if (right.empty()) return {};
    Choices result;
    if (picks) {
      const Expr a = operand(inst, 0);
      const Expr takes_left = first == 1           ? a
                              : inst.op == Op::Min ? a <= operand(inst, 1)
                                                   : a >= operand(inst, 1);
      for (const auto& [chosen, value] : left) result.push_back({chosen & takes_left, value});
      for (const auto& [chosen, value] : right) result.push_back({chosen & !takes_left, value});
    } else {
      for (const Choice& a : left) {
        for (const Choice& b : right)
          result.push_back({a.chosen & b.chosen, a.value.apply(inst.op, b.value)});
      }
    }
    return result.size() <= kMaxChoices ? result : Choices{};
  }

  /// A remainder whose dividend spans few periods is one of a few differences.
  Choices periods(const Inst& remainder, int depth) {
    const Interval dividend = wrapped(ranges_[remainder.operands[0]]);
    const Interval period = wrapped(ranges_[remainder.operands[1]]);
    if (dividend.low < 0 || period.low < 1 ||
        variances_->values[remainder.operands[1]].varies(lane_axis_)) {
      return {};
    }
    const auto first = static_cast<int>(dividend.low / period.high);
    const auto last = static_cast<int>(dividend.high / period.low);
    const Choices whole = choices(remainder.operands[0], depth + 1);
    if (whole.empty() || whole.size() * (std::size_t{1} + (last - first)) > kMaxChoices ||
        !Interval{}.contains(last * period.high)) {
      return {};
    }
    Choices result;
    const Expr length = operand(remainder, 1);
    for (const auto& [chosen, value] : whole) {
      for (int passed = 0; passed <= last - first; ++passed) {
        const Expr begin = length * (first + passed);
        Expr here = passed > 0 ? chosen & (value >= begin) : chosen;
        if (first + passed < last) here = here & (value < begin + length);
        result.push_back({here, value - begin});
      }
    }
    return result;
  }

  ValueMap<Interval> ranges_;
  int lane_axis_ = 0;
  std::optional<Variances> variances_;
};

}  // namespace

Function distribute_loads(const Function& program, const Assumptions& assumed) {
  return LoadDistributor(program, assumed).run();
}

}  // namespace cellwise::passes
