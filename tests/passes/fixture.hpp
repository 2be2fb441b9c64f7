#pragma once

#include <string>
#include <vector>

#include "frontend/js/script.hpp"
#include "passes/assumptions.hpp"
#include "passes/numbers/resolve_numbers.hpp"

namespace cellwise::testing {

struct Specimen {
  ir::Function cell;
  passes::Assumptions assumed;
};

/// A JavaScript kernel over `grid`, x first, for float arrays of these shapes, outermost first.
/// `this.constants.n` is the first array's last extent.
inline Specimen specimen(const std::string& source, std::vector<int> grid,
                         const std::vector<std::vector<int>>& arrays = {}) {
  grid.resize(3, 1);
  ir::Uniforms uniforms(ir::slot::kFirstParameter);
  for (int axis = 0; axis < 3; ++axis) {
    uniforms[ir::slot::kSize + axis] = uniforms[ir::slot::kEnd + axis] = grid[axis];
  }
  js::Signature signature;
  for (const std::vector<int>& shape : arrays) {
    signature.arguments.push_back({{.rank = static_cast<int>(shape.size())}});
    uniforms.insert(uniforms.end(), shape.begin(), shape.end());
  }
  if (!arrays.empty()) signature.constants.push_back({"n", 1.0 * arrays[0].back()});
  const ir::Function parsed = js::Script({"test.js", source}).lower(signature);
  return {passes::resolve_numbers(parsed, passes::plan_numbers(parsed, uniforms)),
          passes::Assumptions::exactly(parsed, uniforms)};
}

}  // namespace cellwise::testing
