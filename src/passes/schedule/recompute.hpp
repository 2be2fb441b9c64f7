#pragma once

#include <functional>
#include <map>

#include "ir/rewriter.hpp"

namespace cellwise::passes {

/// Computes values of the source again, at the rewriter's current place. They may depend only on
/// pure instructions, loads, and the iterations of loops.
class Recomputer {
 public:
  /// Gives what stands for a value, or an empty one to have it computed.
  using Substitute = std::function<ir::Value(ir::Value)>;

  explicit Recomputer(ir::Rewriter& to, Substitute substitute = {})
      : to_(to), substitute_(std::move(substitute)) {}

  ir::Expr operator()(ir::Value wanted);

 private:
  ir::Rewriter& to_;
  Substitute substitute_;
  std::map<ir::Value, ir::Value> done_;
};

/// What a load in `loop` gives in another iteration, and for another coordinate along `axis`.
ir::Expr recompute_load(ir::Rewriter& to, ir::Value load, ir::Value loop, ir::Value iteration,
                        int axis, ir::Value coordinate);

}  // namespace cellwise::passes
