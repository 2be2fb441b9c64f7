#include "passes/gradient/checkpoints.hpp"

#include <algorithm>

#include "ir/limits.hpp"

namespace cellwise::passes::gradient {
namespace {

using namespace ir;

/// What the stack of one loop should take, in numbers, and the bounds on its depth.
constexpr std::int64_t kStackNumbers = 1024;
constexpr std::int64_t kLeastDepth = 24;
constexpr std::int64_t kMostDepth = 256;

class CheckpointStack {
 public:
  CheckpointStack(Builder& to, const std::vector<int>& state, std::int64_t iterations)
      : to_(to), state_(state), top_(to.variable(kInt32)) {
    std::int64_t numbers = 1;
    for (const int each : state) numbers += std::max(declared(each).length, 1);
    const std::int64_t wanted = std::clamp(kStackNumbers / numbers, kLeastDepth, kMostDepth);
    depth_ = static_cast<int>(
        std::max<std::int64_t>(std::min({wanted, iterations, kMaxLocalArrayLength / numbers}), 1));
    iterations_ = to.variable(kInt32, depth_);
    for (const int each : state) {
      const auto [type, length] = declared(each);
      copies_.push_back(to.variable(type, depth_ * std::max(length, 1)));
    }
    to.set(top_, to.integer(-1));
  }

  /// The one that the top entry's state comes just before.
  Expr iteration() { return {to_, to_.get_at(iterations_, top())}; }

  void push(Value iteration) {
    to_.set(top_, top() + 1);
    to_.set_at(iterations_, top(), iteration);
    for (int i = 0; const int each : state_) {
      const int length = declared(each).length;
      length == 0 ? to_.set_at(copies_[i], top(), to_.get(each))
                  : copy_elements(to_, each, to_.integer(0), copies_[i], top() * length, length);
      ++i;
    }
  }

  void pop_if(Expr condition) { to_.set(top_, select(condition, top() - 1, Value(top()))); }

  void restore() {
    for (int i = 0; const int each : state_) {
      const int length = declared(each).length;
      length == 0 ? to_.set(each, to_.get_at(copies_[i], top()))
                  : copy_elements(to_, copies_[i], top() * length, each, to_.integer(0), length);
      ++i;
    }
  }

  /// How far to go before the next entry, with this distance left. It follows Griewank's binomial
  /// checkpointing, where r passes over f entries cover (f + r)! / (f! r!) iterations. With no
  /// room, it leads past the goal.
  Expr stride(Expr distance) {
    const Expr room = -top() + (depth_ - 1);
    const auto bits = [](Expr number) { return -max(number, 1).apply(Op::Clz) + 32; };
    const Expr passes = bits(distance) / bits(room) + 1;
    const Expr even = max(distance / (room + passes) * passes, 1);
    return select(room < 1, distance + 1, select(distance <= room, distance.like(1), Value(even)));
  }

 private:
  Variable declared(int variable) const { return to_.function().variables[variable]; }
  Expr top() { return {to_, to_.get(top_)}; }

  Builder& to_;
  const std::vector<int>& state_;
  int top_;
  int depth_ = 1;
  int iterations_ = 0;
  std::vector<int> copies_;
};

}  // namespace

void undo_in_order(Builder& to, const std::vector<int>& state, Value count,
                   const Iteration& advance, const Iteration& undo) {
  to.repeat(count, [&](Value index) {
    std::vector<Value> before(state.size());
    std::ranges::transform(state, before.begin(), [&](int each) { return to.get(each); });
    undo(index);
    if (state.empty()) return;
    for (auto value = before.begin(); const int each : state) to.set(each, *value++);
    // The last iteration may have left the loop half way.
    to.if_then(Expr{to, index} + 1 < count, [&] { advance(index); });
  });
}

void copy_elements(Builder& to, int from, Value from_first, int target, Value target_first,
                   int length) {
  to.repeat(to.integer(length), [&](Value each) {
    const Expr i(to, each);
    to.set_at(target, i + target_first, to.get_at(from, i + from_first));
  });
}

void reverse_iterations(Builder& to, const std::vector<int>& state, Value count, std::int64_t most,
                        const Iteration& advance, const Iteration& undo) {
  CheckpointStack stack(to, state, most);
  stack.push(to.integer(0));
  const int next = to.variable(kInt32);
  to.repeat(count, [&](Value undone) {
    const Expr goal = Expr(to, count) - 1 - undone;
    stack.pop_if(stack.iteration() > goal);
    stack.restore();
    const Expr first = stack.iteration();
    to.if_then(first < goal, [&] {
      to.set(next, first + stack.stride(goal - first));
      to.repeat(goal - first, [&](Value step) {
        advance(first + step);
        const Expr reached = first + step + 1;
        to.if_then(equal(reached, to.get(next)), [&] {
          stack.push(reached);
          to.set(next, reached + stack.stride(goal - reached));
        });
      });
    });
    undo(goal);
  });
}

}  // namespace cellwise::passes::gradient
