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

/// One output of the producer is one dense array parameter of the consumer, perhaps reshaped. The
/// producer is a formula; see formula.hpp.
struct FusionEdge {
  FusedKernel producer;
  int output = 0;
  FusedKernel consumer;
  int parameter = 0;
};

/// Whether `fuse` keeps the meaning, and gives code of a moderate size that the target can bind.
bool can_fuse(const FusionEdge& edge, const ir::Target& target);

/// Whether what `fuse` computes again costs less than the trip through memory that it saves, even
/// if neighbouring cells share none of it.
bool repeats_little(const FusionEdge& edge);

/// The consumer, computing the producer's cell wherever it read one. The joined parameter becomes a
/// vector of Ints that holds its extents. After the consumer's parameters come the producer's, and
/// then its grid's size in x, y and z.
ir::Function fuse(const FusionEdge& edge);

/// For two parameters that are given the same array under the same boundary rule. Only `kept` is
/// read, and `dropped` becomes a vector of Ints that holds its extents.
ir::Function merge_arrays(const ir::Function& cell, int kept, int dropped);

}  // namespace cellwise::passes
