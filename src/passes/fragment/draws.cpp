#include "passes/fragment/draws.hpp"

#include <algorithm>
#include <utility>

#include "passes/fragment/texel_layout.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

void append_draw(Function& program, const Function& draw) {
  const auto offset = static_cast<int>(program.insts.size());
  const auto add = [&](Inst inst) {
    for (Block* values : {&inst.operands, &inst.body, &inst.otherwise}) {
      for (Value& value : *values) value.index += offset;
    }
    if (is_variable_access(inst.op)) {
      inst.edit<attr::Variable>().index += static_cast<int>(program.variables.size());
    } else if (is_memory_access(inst.op)) {
      inst.edit<attr::Access>().buffer += static_cast<int>(program.buffers.size());
    }
    program.insts.push_back(std::move(inst));
  };
  std::ranges::for_each(draw.insts, add);
  program.body.push_back({static_cast<int>(program.insts.size())});
  add({.op = Op::Scope, .body = draw.body});
  program.variables.insert(program.variables.end(), draw.variables.begin(), draw.variables.end());
  program.buffers.insert(program.buffers.end(), draw.buffers.begin(), draw.buffers.end());
}

}  // namespace

std::vector<std::vector<int>> group_outputs(const Function& function, const Target& target) {
  const auto layout = [&](int output) { return TexelLayout(function.outputs[output], target); };
  const bool may_mark =
      target.faults.cuts_long_loops || contains(function, function.body, Op::Fault);
  // An output also takes a texture unit, for its old contents.
  const auto inputs = std::ranges::count(function.buffers, Buffer::Role::Input, &Buffer::role);
  const int room = std::min(target.max_draw_outputs - (may_mark ? 1 : 0),
                            target.max_buffers - static_cast<int>(inputs));
  std::vector<std::vector<int>> groups;
  for (int output = 0; output < std::ssize(function.outputs); ++output) {
    const auto with_room = std::ranges::find_if(groups, [&](const std::vector<int>& group) {
      return std::ssize(group) < room && layout(group[0]) == layout(output);
    });
    (with_room != groups.end() ? *with_room : groups.emplace_back()).push_back(output);
  }
  return groups;
}

Function join_draws(const std::vector<Function>& draws) {
  Function program;
  static_cast<Declarations&>(program) = static_cast<const Declarations&>(draws.back());
  program.variables.clear();
  program.buffers.clear();
  for (const Function& draw : draws) append_draw(program, draw);
  return program;
}

}  // namespace cellwise::passes
