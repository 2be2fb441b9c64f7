#include "passes/memory/spill_local_arrays.hpp"

#include <algorithm>
#include <cstdint>
#include <map>

#include "ir/rewriter.hpp"

namespace cellwise::passes {

using namespace ir;

Function spill_local_arrays(const Function& program, const Target& target) {
  constexpr int kLongestKept = 128;
  /// 128 MiB, which every driver can bind.
  constexpr std::int64_t kMaxScratchWords = 32 << 20;
  /// Enough to keep the cores of a software driver busy.
  constexpr std::int64_t kUsualScratchWords = 8 << 20;
  constexpr std::int64_t kMaxGroups = 32;

  std::map<int, int> offsets;
  int thread_words = 0;
  for (int id = 0; const auto [type, length] : program.variables) {
    if (length > kLongestKept && type != kBool) {
      offsets[id] = thread_words;
      thread_words += length;
    }
    ++id;
  }
  const std::int64_t group_words = std::int64_t{thread_words} * program.group.threads[0];
  // The fault record takes a binding too.
  const bool can_bind = std::ssize(program.buffers) + 2 <= target.max_buffers;
  if (group_words == 0 || group_words > kMaxScratchWords || !can_bind) return program;

  const auto groups =
      static_cast<int>(std::clamp<std::int64_t>(kUsualScratchWords / group_words, 1, kMaxGroups));
  const auto scratch = static_cast<int>(program.buffers.size());
  Function spilled = program;
  spilled.group.most_at_once = groups;
  spilled.buffers.push_back({.role = Buffer::Role::Scratch,
                             .storage = Storage::Int32,
                             .length = static_cast<int>(groups * group_words)});
  return rewrite_each(spilled, [&](Rewriter& to, const Inst& inst) -> std::optional<Value> {
    if ((inst.op != Op::GetAt && inst.op != Op::SetAt) || !offsets.contains(inst.variable()))
      return {};
    const Expr group = to.expr(to.group_id()).in_domain(Op::URem, groups);
    const Expr thread = group * program.group.threads[0] + to.thread_id();
    const Expr address = thread * thread_words + offsets.at(inst.variable()) + to.operand(inst, 0);
    const bool is_float = program.variables[inst.variable()].type == kFloat32;
    const auto recast = [&](Value value) { return is_float ? to.op(Op::Bitcast, {value}) : value; };
    if (inst.op == Op::GetAt) return recast(to.load(scratch, address));
    to.store(scratch, address, recast(to.operand(inst, 1)));
    return Value{};
  });
}

}  // namespace cellwise::passes
