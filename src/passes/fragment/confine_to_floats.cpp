#include <fmt/core.h>

#include <string_view>

#include "cellwise/error.hpp"
#include "ir/rewriter.hpp"
#include "passes/analysis/ranges.hpp"
#include "passes/fragment/only_floats.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr Interval kExact{1 - kWholeLimit, kWholeLimit - 1};

/// Comparisons tolerate a constant beyond the limit: even rounded, it is beyond every other Int.
bool only_compares(Op op) {
  return is_predicate(op) || op == Op::Min || op == Op::Max || op == Op::UMin || op == Op::UMax;
}

/// These operations pass on a value that has been checked already.
bool only_moves(Op op) {
  return op == Op::Get || op == Op::GetAt || op == Op::Select || op == Op::Extract || op == Op::For;
}

class Confiner final : public Rewriter {
 public:
  Confiner(const Function& source, const Assumptions& assumed)
      : Rewriter(source), assumed_(assumed), ranges_(source, kExact) {
    walk(source, [&](Value, const Inst& inst) {
      if (inst.op == Op::Uniform && inst.slot() == slot::kSeed) refuse("draw random numbers");
    });
    function().confined_to_floats = true;
    function().fault_sites.push_back(
        {"gles20 cannot hold a whole number beyond 2^24 exactly; use another device"});
  }

 private:
  [[noreturn]] void refuse(std::string_view what, std::string_view other_way = "") const {
    throw DeviceError(fmt::format("gles20 cannot {}, as kernel '{}' needs; use {}another device",
                                  what, source().name, other_way));
  }

  void check_operation(const Inst& inst) const {
    if (inst.op == Op::Bitcast) refuse("read the bits of a float");
    if (inst.op == Op::Clz) refuse("compute clz32");
    if (is_transcendental(inst.op) && source().math != MathMode::Fast) {
      refuse(fmt::format("compute {} to the published accuracy", info(inst.op).name),
             "fast math or ");
    }
    for (const Value value : inst.operands) {
      const Inst& used = source()[value];
      if (used.op == Op::Constant && used.type.scalar == Scalar::Int32 &&
          !kExact.contains(used.bits()) && !only_compares(inst.op)) {
        refuse(fmt::format("compute with 32-bit integers such as {}", used.bits()));
      }
    }
  }

  Value rewrite(Value old) override {
    const Inst& inst = source()[old];
    check_operation(inst);
    const Interval range =
        exact_range(source(), inst, nullptr, assumed_, [&](Value used) { return ranges_[used]; });
    ranges_[old] = inst.op == Op::Constant || kExact.contains(range) ? range : kExact;
    if (inst.op == Op::UDiv || inst.op == Op::URem) {
      // Read as unsigned, a negative number lies far beyond the limit.
      for (const Value used : inst.operands) {
        if (ranges_[used].low < 0) fault_if(expr(mapped(used)) < 0);
      }
    }
    const Value value = copy(old);
    if (inst.type == kInt32 && inst.op != Op::Constant && !only_moves(inst.op) &&
        !kExact.contains(range)) {
      fault_if(expr(value).apply(Op::Abs) >= kWholeLimit);
    }
    return value;
  }

  void fault_if(Value condition) {
    fault_in_no_cell(condition, static_cast<int>(source().fault_sites.size()));
  }

  const Assumptions& assumed_;
  /// The ranges that hold as long as the launch has not faulted.
  ValueMap<Interval> ranges_;
};

}  // namespace

Function confine_to_floats(const Function& program, const Assumptions& assumed) {
  return Confiner(program, assumed).run();
}

}  // namespace cellwise::passes
