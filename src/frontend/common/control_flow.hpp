#pragma once

#include <functional>
#include <vector>

#include "frontend/common/regions.hpp"
#include "ir/builder.hpp"

namespace cellwise::frontend {

/// An enclosing scope or loop, which `break`, `continue` or `return` can leave.
struct ExitTarget {
  ir::Value construct;
  /// How many exits to it have been emitted.
  int exits = 0;
};

/// Emits structured control flow, and knows whether the insertion point can be reached. A front end
/// must emit nothing while it cannot.
class ControlFlow {
 public:
  ControlFlow(ir::Builder& builder, Regions& regions) : builder_(builder), regions_(regions) {}

  bool is_reachable() const { return reachable_; }
  void set_reachable(bool reachable) { reachable_ = reachable; }

  void branch(
      ir::Value condition, const std::function<void()>& then,
      const std::function<void()>& otherwise = [] {});
  /// Emits `body` so that it can be left early. If it never is, no construct remains in the IR.
  void scope(const std::function<void(ExitTarget&)>& body);
  /// Emits a loop of `count` iterations, or with an empty `count` one that runs until it is left.
  /// In a counted loop, the target's `construct` is also the index of the iteration.
  void loop(ir::Value count, const std::function<void(ExitTarget&)>& body);
  /// Jumps to just after the target.
  void leave(ExitTarget& target);

 private:
  /// Appends a construct whose blocks are still empty.
  ir::Value append_construct(ir::Op op, std::vector<ir::Value> operands = {});

  ir::Builder& builder_;
  Regions& regions_;
  bool reachable_ = true;
};

}  // namespace cellwise::frontend
