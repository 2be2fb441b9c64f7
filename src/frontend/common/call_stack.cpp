#include "frontend/common/call_stack.hpp"

#include <fmt/core.h>

#include <utility>

#include "frontend/common/diagnostics.hpp"

namespace cellwise::frontend {
namespace {

std::string callee_name(const Call& call) {
  return call.name.empty() ? quote(call.callee) : fmt::format("'{}'", call.name);
}

}  // namespace

void CallStack::push(const Call& call) {
  // A function may be active twice without recursion, through a callback that it was given. Only
  // reaching it again from the same call expression would never end.
  for (const Activation& active : activations_) {
    if (active.call.function != call.function || active.call.expression != call.expression)
      continue;
    refuse(call.span,
           fmt::format("{} calls itself, and a kernel cannot use recursion", callee_name(call)),
           "Write it as a loop.");
  }
  activations_.push_back({call, sites_.context()});
  sites_.set_context(sites_.within(sites_.of(call.expression), call.function));
}

void CallStack::lower_body(const std::function<void()>& body) {
  flow_.scope([&](ExitTarget& target) {
    activations_.back().body = &target;
    activations_.back().body_region = regions_.current();
    body();
  });
  // The caller is in the middle of an expression, so it goes on even after an endless loop.
  flow_.set_reachable(true);
}

void CallStack::pop() {
  sites_.set_context(activations_.back().caller_context);
  activations_.pop_back();
}

bool CallStack::is_sole_return() const {
  const Activation& active = activations_.back();
  return active.body->exits == 0 && regions_.current() == active.body_region;
}

void CallStack::emit_return() {
  if (is_sole_return()) return flow_.set_reachable(false);
  flow_.leave(*activations_.back().body);
}

void CallStack::at_top_level(const std::function<void()>& lower) {
  std::vector<Activation> suspended = std::exchange(activations_, {});
  const Site context = sites_.context();
  sites_.set_context(kNoSite);
  lower();
  sites_.set_context(context);
  activations_ = std::move(suspended);
}

}  // namespace cellwise::frontend
