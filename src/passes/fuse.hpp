#pragma once

#include "ir/function.hpp"
#include "ir/target.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

/// A cell function without Numbers, and a launch of it.
struct FusedKernel {
  const ir::Function& cell;
  const Assumptions& assumed;
};

/// One output of the producer is one array parameter of the consumer, perhaps reshaped.
struct FusionEdge {
  FusedKernel producer;
  int output = 0;
  FusedKernel consumer;
  int parameter = 0;
};

/// Whether `fuse` keeps the meaning, and what it computes again costs less than the trip through
/// memory that it saves.
bool fusion_pays(const FusionEdge& edge, const ir::Target& target);

/// The consumer, computing the producer's cell wherever it read one. The joined parameter becomes a
/// vector of Ints that holds its extents. After the consumer's parameters come the producer's, and
/// then its grid's size in x, y and z.
ir::Function fuse(const FusionEdge& edge);

}  // namespace cellwise::passes
