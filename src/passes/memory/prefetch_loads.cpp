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

/// A smaller array stays in a core's own cache.
constexpr double kLargeArrayBytes = 2 << 20;
constexpr int kCacheLineBytes = 64;
constexpr int kLeadBytes = 2048;
constexpr int kLeadRounds = 8;
/// A loop with more streams than this would only crowd out its own loads.
constexpr std::size_t kMaxHints = 16;

/// How far each Int moves in a round of the loop, where that is one constant.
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
    if (inst.op == Op::Constant) return 0;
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

bool is_large_input(const Function& program, const Buffer& buffer, const Assumptions& assumed) {
  if (buffer.role != Buffer::Role::Input) return false;
  const Parameter& array = program.parameters[buffer.index];
  auto bytes = static_cast<double>(size_of(array.element));
  for (int axis = 0; axis < array.rank; ++axis) {
    bytes *= assumed.typical[slot::of_parameter(program, buffer.index) + axis];
  }
  return bytes >= kLargeArrayBytes;
}

/// For each load that earns hints, how many numbers further on they point.
using Hints = std::map<Value, std::vector<int>>;

Hints hints_in(const Function& program, Value loop, const Assumptions& assumed) {
  const Steps steps(program, loop);
  Hints hints;
  std::set<std::tuple<int, Value, int>> lines;
  walk(program, program[loop].body, [&](Value value, const Inst& inst) {
    if (inst.op != Op::Load || program[inst.operands[0]].type != kInt) return;
    const Buffer& buffer = program.buffers[inst.id];
    const int step = steps.of(inst.operands[0]).value_or(0);
    if (step == 0 || !is_large_input(program, buffer, assumed)) return;

    const auto size = static_cast<int>(size_of(buffer.storage));
    const bool by_rows = std::abs(step) * size >= kLeadBytes;
    const int span = inst.aux == 1 ? inst.type.lanes : 1;
    if (!by_rows && (step < 0 || span * size < kCacheLineBytes / 2)) return;
    const auto [base, constant] = split_offset(program, inst.operands[0]);
    const int per_line = kCacheLineBytes / size;
    for (int at = 0; at < span; at += per_line) {
      const auto line = static_cast<int>((std::int64_t{constant} + at + per_line / 2) / per_line);
      if (!lines.emplace(inst.id, base, line).second) continue;
      hints[value].push_back(at + (by_rows ? kLeadRounds * step : kLeadBytes / size));
    }
  });
  return lines.size() <= kMaxHints ? hints : Hints();
}

class Prefetcher final : public Rewriter {
 public:
  Prefetcher(const Function& source, const Assumptions& assumed) : Rewriter(source) {
    walk(source, [&](Value value, const Inst& inst) {
      if (inst.op != Op::For || contains(source, inst.body, Op::For)) return;
      hints_.merge(hints_in(source, value, assumed));
    });
  }

 private:
  Value rewrite(Value old) override {
    if (const auto found = hints_.find(old); found != hints_.end()) {
      const Inst& load = source()[old];
      for (const int distance : found->second) {
        append(
            {.op = Op::Prefetch, .operands = {operand(load, 0)}, .id = load.id, .aux = distance});
      }
    }
    return copy(old);
  }

  Hints hints_;
};

}  // namespace

Function prefetch_loads(const Function& program, const Assumptions& assumed) {
  return Prefetcher(program, assumed).run();
}

}  // namespace cellwise::passes
