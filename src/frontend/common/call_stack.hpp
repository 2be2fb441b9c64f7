#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "frontend/common/control_flow.hpp"
#include "frontend/common/sites.hpp"

namespace cellwise::frontend {

struct Call {
  NodeId function = nullptr;
  NodeId expression = nullptr;
  /// The function's name. Where it has none, messages quote `callee` instead.
  std::string_view name;
  Span callee;
  /// The whole call expression.
  Span span;
};

/// The calls that are being inlined. The IR cannot call its own functions, so this stack exists
/// only at compile time. To inline a call, use `push`, `lower_body` and `pop`, in that order.
class CallStack {
 public:
  CallStack(Regions& regions, ControlFlow& flow, Sites& sites)
      : regions_(regions), flow_(flow), sites_(sites) {}

  /// Refuses recursion, and makes this call the context of new sites.
  void push(const Call& call);
  /// Emits the body of the innermost call, in a scope that `emit_return` leaves.
  void lower_body(const std::function<void()>& body);
  void pop();

  /// Whether a `return` here is the only one that can run. Its value then needs no variable.
  bool is_sole_return() const;
  /// Ends the innermost call. The caller has already put the result where it belongs.
  void emit_return();

  /// Runs `lower` as if no call were in progress, as the initialiser of a global needs.
  void at_top_level(const std::function<void()>& lower);

 private:
  struct Activation {
    Call call;
    Site caller_context = kNoSite;
    ExitTarget* body = nullptr;
    Regions::Id body_region = Regions::kNone;
  };

  Regions& regions_;
  ControlFlow& flow_;
  Sites& sites_;
  std::vector<Activation> activations_;
};

}  // namespace cellwise::frontend
