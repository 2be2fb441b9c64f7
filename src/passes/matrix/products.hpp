#pragma once

// Finds the sums that are products of matrices. In each of their terms, one factor is the same for
// a whole row of cells and the other for a whole column. The columns lie along x, and the rows
// along y or z.

#include <optional>
#include <vector>

#include "passes/analysis/reductions.hpp"
#include "passes/assumptions.hpp"

namespace cellwise::passes {

struct Factor {
  ir::Value value;
  /// The type that holds it exactly: that of its array if it is an element, and otherwise Float32.
  Storage storage = Storage::Float32;
  /// Successive cells read successive addresses, and successive iterations do not.
  bool follows_cells = false;
};

/// `sum += left * right`, where `left` differs by row and `right` by column.
struct Product {
  int sum = 0;
  Factor left;
  Factor right;

  /// The type in which a matrix unit multiplies them.
  Storage unit() const {
    return left.storage == Storage::Float16 && right.storage == Storage::Float16
               ? Storage::Float16
               : Storage::BFloat16;
  }
  /// A factor of any other type is taken as the sum of two bfloat16s.
  int pieces(const Factor& factor) const { return factor.storage == unit() ? 1 : 2; }
  /// The product of two small pieces is left out.
  int multiplications() const { return pieces(left) + pieces(right) - 1; }
};

/// A loop within a ProductLoop. Its right factor differs by the outer iteration, and not by column.
struct InnerProduct : Product {
  ir::Value loop;
  int count = 0;
};

struct ProductLoop {
  ir::Value loop;
  /// Without an inner product, any thread can compute any factor. With one, the left factors follow
  /// from its result, as the weights of an attention layer do from its scores.
  std::vector<Product> products;
  std::optional<InnerProduct> inner;
  /// What else follows from that result, and is the same for a whole row.
  Accumulators row_totals;
};

struct Products {
  int row_axis = 1;
  /// A work group's rows must divide this, unless it is 0. A coordinate that is divided by it, such
  /// as the number of an image in a batch, is then the same for them all.
  int row_multiple = 0;
  std::vector<ProductLoop> loops;
};

/// Among the loops at the top level of `block`. Factors must be made of floats of 16 bits, unless
/// the function's arithmetic is fast. A loop's count may differ by cell if even_out_loops takes it.
std::optional<Products> find_products(const ir::Function& function, const ir::Block& block,
                                      const Assumptions& assumed, int row_axis);

/// In a cell function, along whichever axis has some.
std::optional<Products> find_products(const ir::Function& cell, const Assumptions& assumed);

}  // namespace cellwise::passes
