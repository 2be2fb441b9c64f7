#include "passes/analysis/local_arrays.hpp"

namespace cellwise::passes {

using namespace ir;

std::vector<bool> find_working_arrays(const Function& function) {
  std::vector<bool> working(function.variables.size());
  walk(function, [&](Value, const Inst& inst) {
    if (inst.op != Op::SetAt) return;
    for (const Value operand : inst.operands) {
      if (function[operand].op != Op::Constant) working[inst.variable()] = true;
    }
  });
  return working;
}

}  // namespace cellwise::passes
