#include "frontend/common/control_flow.hpp"

#include <utility>

namespace cellwise::frontend {

ir::Value ControlFlow::append_construct(ir::Op op, std::vector<ir::Value> operands) {
  const ir::Value construct = builder_.open(op, std::move(operands));
  builder_.close();
  return construct;
}

void ControlFlow::branch(ir::Value condition, const std::function<void()>& then,
                         const std::function<void()>& otherwise) {
  ir::Inst& construct = builder_.function()[append_construct(ir::Op::If, {condition})];
  regions_.fill(construct.body, then);
  const bool then_falls_through = std::exchange(reachable_, true);
  regions_.fill(construct.otherwise, otherwise);
  reachable_ = reachable_ || then_falls_through;
}

void ControlFlow::scope(const std::function<void(ExitTarget&)>& body) {
  ir::Function& function = builder_.function();
  ExitTarget target{append_construct(ir::Op::Scope)};
  ir::Block& block = function[target.construct].body;
  const Regions::Id region = regions_.fill(block, [&] { body(target); });
  reachable_ = reachable_ || target.exits > 0;

  // An exit at the very end skips nothing.
  if (!block.empty() && function[block.back()].op == ir::Op::Exit &&
      function[block.back()].operands[0] == target.construct) {
    block.pop_back();
    --target.exits;
  }
  if (target.exits == 0) regions_.unwrap(region);
}

void ControlFlow::loop(ir::Value count, const std::function<void(ExitTarget&)>& body) {
  ExitTarget target{count ? append_construct(ir::Op::For, {count})
                          : append_construct(ir::Op::Loop)};
  regions_.fill(builder_.function()[target.construct].body, [&] { body(target); });
  reachable_ = count || target.exits > 0;
}

void ControlFlow::leave(ExitTarget& target) {
  builder_.exit(target.construct);
  ++target.exits;
  reachable_ = false;
}

}  // namespace cellwise::frontend
