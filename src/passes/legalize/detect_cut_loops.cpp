#include "passes/legalize/detect_cut_loops.hpp"

#include <algorithm>
#include <cstdint>

#include "ir/expr.hpp"
#include "ir/uniforms.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr std::int64_t kDriverIterations = 65535;

/// An upper bound on the loop iterations in a block, capped at kDriverIterations, which also stands
/// for unknown. The driver runs both sides of a branch, and one extra iteration of each loop.
std::int64_t most_iterations(const Function& program, const Block& block) {
  std::int64_t total = 0;
  for (const Value value : block) {
    const Inst& inst = program[value];
    if (inst.op == Op::Loop || inst.op == Op::Call) return kDriverIterations;
    // A float remainder that expand_math has not replaced is printed as a loop.
    if (inst.op == Op::Rem && inst.type.is_float()) return kDriverIterations;
    std::int64_t iterations =
        most_iterations(program, inst.body) + most_iterations(program, inst.otherwise);
    if (inst.op == Op::For) {
      const Inst& count = program[inst.operands[0]];
      if (count.op != Op::Constant) return kDriverIterations;
      iterations = (std::max<std::int64_t>(count.bits(), 0) + 1) * (iterations + 1);
    }
    total = std::min(total + iterations, kDriverIterations);
  }
  return total;
}

}  // namespace

Function detect_cut_loops(Function program) {
  if (most_iterations(program, program.body) < kDriverIterations) return program;

  Builder builder(program);
  const int counted = builder.variable(kInt32);
  const Expr two = Expr(builder, builder.uniform(slot::kZero)) + 2;
  builder.repeat(two,
                 [&](Value) { builder.set(counted, Expr(builder, builder.get(counted)) + 1); });
  const Value cut = Expr(builder, builder.get(counted)) < 2;

  builder.fault_in_no_cell(
      cut, builder.fault_site("this software driver (llvmpipe) cuts a kernel's loops short after "
                              "65,535 rounds in all; use the 'cpu' device"));
  return program;
}

}  // namespace cellwise::passes
