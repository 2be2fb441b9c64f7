#include "passes/memory/stream_outputs.hpp"

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"

namespace cellwise::passes {

using namespace ir;

Function stream_outputs(const Function& program, const Assumptions& assumed) {
  constexpr double kCacheBytes = 12 << 20;
  constexpr int kLineBytes = 64;
  double bytes = 0;
  for (const Element output : program.outputs) bytes += static_cast<double>(size_of(output));
  for (int axis = 0; axis < 3; ++axis) bytes *= assumed.typical_extent(axis);
  if (bytes < kCacheBytes) return program;

  return rewrite_each(program, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if (inst.op != Op::Store || inst.aux != 1 || mask_of(inst)) return std::nullopt;
    const Buffer& buffer = program.buffers[inst.id];
    const auto per_line = static_cast<int>(kLineBytes / size_of(buffer.storage));
    Inst store = to.translate(inst);
    store.native = buffer.role == Buffer::Role::Output &&
                   program[inst.operands[1]].type.lanes % per_line == 0 &&
                   is_multiple(program, inst.operands[0], per_line);
    return to.append(std::move(store));
  });
}

}  // namespace cellwise::passes
