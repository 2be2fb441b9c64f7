#include "codegen/launch_plan.hpp"

namespace cellwise::codegen {

using ir::Op;

LaunchPlan plan_launch(const ir::Function& program) {
  const int words = ir::slot::count(program);
  LaunchPlan plan{
      .first_group_slot = words, .uniform_vectors = (words + 3 + 3) / 4, .group = program.group};

  std::vector<bool> touched(program.buffers.size());
  walk(program, [&](ir::Value, const ir::Inst& inst) {
    if (is_memory_access(inst.op)) touched[inst.buffer()] = true;
  });
  for (int id = 0; id < std::ssize(program.buffers); ++id) {
    const ir::Buffer& buffer = program.buffers[id];
    if (!touched[id] || buffer.is_of_work_group()) continue;
    if (buffer.role == ir::Buffer::Role::Scratch) {
      plan.bindings.push_back({Binding::Source::Scratch, 0, id});
      plan.scratch_words = buffer.length;
      continue;
    }
    const bool input = buffer.role == ir::Buffer::Role::Input;
    plan.bindings.push_back({input ? Binding::Source::Input : Binding::Source::Output, buffer.index,
                             id, size_of(buffer.storage) * buffer.width});
  }
  if (contains(program, program.body, Op::Fault)) {
    plan.bindings.push_back({Binding::Source::Faults});
  }
  return plan;
}

ir::Uniforms uniform_block(const LaunchPlan& plan, std::span<const std::int32_t> uniforms) {
  ir::Uniforms block(plan.uniform_vectors * 4);
  std::copy_n(uniforms.begin(), plan.first_group_slot, block.begin());
  return block;
}

std::int64_t count_all_groups(const LaunchPlan& plan, std::span<const std::int32_t> uniforms) {
  const auto [x, y, z] = ir::count_groups(plan.group, uniforms);
  return std::int64_t{x} * y * z;
}

}  // namespace cellwise::codegen
