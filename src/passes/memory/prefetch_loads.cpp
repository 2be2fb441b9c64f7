#include "passes/memory/prefetch_loads.hpp"

#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "ir/rewriter.hpp"
#include "passes/analysis/offsets.hpp"

namespace cellwise::passes {
namespace {

using namespace ir;

constexpr int kLeadBytes = 2048;
constexpr int kLeadIterations = 8;
/// A loop with more streams than this would only crowd out its own loads.
constexpr std::size_t kMaxHints = 16;

/// Finds the stride of each Int per iteration of a loop, where that is a constant.
class Steps {
 public:
  Steps(const Function& program, Value loop) : steps_{{loop, 1}} {
    walk(program, program[loop].body,
         [&](Value value, const Inst& inst) { steps_[value] = derive(program, inst); });
  }

  std::optional<std::int32_t> of(Value value) const {
    const auto found = steps_.find(value);
    return found == steps_.end() ? 0 : found->second;
  }

 private:
  std::optional<std::int32_t> derive(const Function& program, const Inst& inst) const {
    if (inst.op == Op::Constant || inst.op == Op::For) return 0;
    if (inst.op != Op::Add && inst.op != Op::Mul) return {};
    const auto left = of(inst.operands[0]);
    const auto right =
        inst.op == Op::Add ? of(inst.operands[1]) : constant_of(program, inst.operands[1]);
    if (!left || !right) return {};
    const std::int64_t step =
        inst.op == Op::Add ? std::int64_t{*left} + *right : std::int64_t{*left} * *right;
    return std::abs(step) < 1 << 24 ? std::optional<std::int32_t>(step) : std::nullopt;
  }

  std::map<Value, std::optional<std::int32_t>> steps_;
};

bool is_large_input(const Function& program, const Buffer& buffer, const Assumptions& assumed,
                    const Target& target) {
  if (buffer.role != Buffer::Role::Input || buffer.index >= std::ssize(program.parameters)) {
    return false;
  }
  const Parameter& array = program.parameters[buffer.index];
  auto bytes = static_cast<double>(size_of(array.element));
  for (int axis = 0; axis < array.rank; ++axis) {
    bytes *= assumed.typical[slot::of_parameter(program, buffer.index) + axis];
  }
  // A smaller array is mostly found in the core's own cache.
  return bytes >= 2.0 * target.core_cache_bytes;
}

/// Whether the launch covers only a short part of each of an array's rows, as a tile does.
bool reads_short_rows(const Function& program, const Buffer& buffer, const Assumptions& assumed) {
  const Parameter& array = program.parameters[buffer.index];
  const int row = assumed.typical[slot::of_parameter(program, buffer.index) + array.rank - 1];
  return array.rank > 1 && assumed.typical_extent(0) < row * 0.75 &&
         assumed.typical_extent(0) * size_of(array.element) < 8 * kLeadBytes;
}

/// For each load that is worth prefetching, the distances to prefetch at, in numbers.
using Hints = std::map<Value, std::vector<int>>;

/// `outer` is the loop around `loop`, if any.
Hints hints_in(const Function& program, Value loop, Value outer, const Assumptions& assumed,
               const Target& target) {
  const Steps steps(program, loop);
  Hints hints;
  std::set<std::tuple<int, Value, int>> lines;
  walk(program, program[loop].body, [&](Value value, const Inst& inst) {
    if (inst.op != Op::Load || program[inst.operands[0]].type != kInt32) return;
    const Buffer& buffer = program.buffers[inst.buffer()];
    const int step = steps.of(inst.operands[0]).value_or(0);
    if (step == 0 || !is_large_input(program, buffer, assumed, target)) return;

    const auto size = static_cast<int>(size_of(buffer.storage));
    const bool by_rows = std::abs(step) * size >= kLeadBytes;
    const int span = inst.stride() == 1 ? inst.type.lanes : 1;
    if (!by_rows && (step < 0 || span * size < target.cache_line_bytes / 2)) return;
    int lead = by_rows ? kLeadIterations * step : kLeadBytes / size;
    if (!by_rows && outer && reads_short_rows(program, buffer, assumed)) {
      // What lies further along the row will not be read soon, but the next rows will.
      if (const int next = Steps(program, outer).of(inst.operands[0]).value_or(0); next > lead)
        lead = next;
    }
    const auto [base, constant] = split_offset(program, inst.operands[0]);
    const int per_line = target.cache_line_bytes / size;
    for (int at = 0; at < span; at += per_line) {
      const auto line = static_cast<int>((std::int64_t{constant} + at + per_line / 2) / per_line);
      if (!lines.emplace(inst.buffer(), base, line).second) continue;
      hints[value].push_back(at + lead);
    }
  });
  return lines.size() <= kMaxHints ? hints : Hints();
}

class Prefetcher final : public Rewriter {
 public:
  Prefetcher(const Function& source, const Assumptions& assumed, const Target& target)
      : Rewriter(source) {
    find_hints(source.body, {}, assumed, target);
  }

 private:
  void find_hints(const Block& block, Value outer, const Assumptions& assumed,
                  const Target& target) {
    for (const Value value : block) {
      const Inst& inst = source()[value];
      if (inst.op == Op::For && !contains(source(), inst.body, Op::For)) {
        hints_.merge(hints_in(source(), value, outer, assumed, target));
        continue;
      }
      find_hints(inst.body, inst.op == Op::For ? value : outer, assumed, target);
      find_hints(inst.otherwise, outer, assumed, target);
    }
  }

  Value rewrite(Value old) override {
    if (const auto found = hints_.find(old); found != hints_.end()) {
      const Inst& load = source()[old];
      for (const int distance : found->second) {
        op(Op::Prefetch, {operand(load, 0)}, attr::Lookahead{load.buffer(), distance});
      }
    }
    return copy(old);
  }

  Hints hints_;
};

}  // namespace

Function prefetch_loads(const Function& program, const Assumptions& assumed, const Target& target) {
  return Prefetcher(program, assumed, target).run();
}

}  // namespace cellwise::passes
